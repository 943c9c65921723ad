"""Compile each Jinja template once for all tests. Compiling is a third of a small site's build."""

import jinja2
import pytest


@pytest.fixture(scope="session", autouse=True)
def compiled_templates():
    compile_anew, compiled = jinja2.Environment.compile, {}

    def compile_once(environment, source, name=None, filename=None, **options):
        if filename is None or options:
            return compile_anew(environment, source, name, filename, **options)
        key = (type(environment), environment.autoescape, environment.finalize, source, name, filename)
        if key not in compiled:
            compiled[key] = compile_anew(environment, source, name, filename)
        return compiled[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jinja2.Environment, "compile", compile_once)
        yield
