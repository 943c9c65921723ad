import pytest
import typer

from benchlake.cli.main import build_app
from scripts.write_reference import commands


def test_every_flag_of_every_command_either_repeats_or_refuses():
    checked = []
    for path, command in commands(typer.main.get_command(build_app())):
        for option in (parameter for parameter in command.params if parameter.param_type_name == "option"):
            first, second = ([option.opts[0], *([] if option.is_flag else [value])] for value in "12")
            context = command.context_class(command, info_name=path)
            if option.multiple:
                values, _, _ = command.make_parser(context).parse_args(first + second)
                assert list(values[option.name]) == ["1", "2"]
            else:
                with pytest.raises(Exception, match=f"{option.opts[0]}.* was given 2 times"):
                    command.parse_args(context, first + second)
            checked.append(f"{path} {option.opts[0]}")
    assert {"benchlake -C", "benchlake suite add --map", "benchlake run --system-file"} <= set(checked)


def test_a_repeated_flag_is_bad_input_however_it_is_spelled(cli):
    outcome = cli("runs", "--format", "json", "--format=csv")
    assert (outcome.code, outcome.out) == (2, "")
    assert "--format was given 2 times. It can be given only once." in outcome.err


def test_a_flag_that_repeats_keeps_every_value(cli):
    assert "'first'" in cli("purge", "--suite", "first", "--suite", "second").err
