"""The flags that say where a server's memory is, shared by the commands that measure speed."""

from typing import Annotated

from typer import Option

PidOption = Annotated[
    int | None, Option("--pid", metavar="PID", help="The serving process. By default, the one on the port.")
]
DeclaredMemoryOption = Annotated[
    float | None, Option(metavar="MIB", help="A remote server's memory, GPU included. Marked as declared.")
]
