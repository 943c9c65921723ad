"""The flags that say where a server's memory is, shared by the commands that measure speed."""

from typing import Annotated

from typer import Option

PidOption = Annotated[
    int | None,
    Option("--pid", metavar="PID", help="The process whose memory to measure. By default, the server's."),
]
DeclaredMemoryOption = Annotated[
    float | None,
    Option(metavar="MIB", help="State a remote server's memory, GPU included, since it cannot be measured."),
]
