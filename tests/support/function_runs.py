"""A Python function's run, stored without the queries that a command or the API makes afterwards."""

from benchlake.runners.execute import execute
from benchlake.runners.function import FunctionRunner
from benchlake.runners.plan import RunOptions
from benchlake.runners.prompts import Prompting
from benchlake.warehouse.evidence.suites import find_suite


def run_function(workspace, function, suite, name, parent=None):
    options = RunOptions(name, prompting=Prompting(""), fresh=True, label=name, parent=parent)
    return execute(workspace, find_suite(workspace, suite), FunctionRunner(function), options)
