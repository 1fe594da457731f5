"""Presents each cmocka case as a test."""
import os
import re
import subprocess

import pytest

from support.build import BUILD, SANITIZER_OPTIONS


def pytest_collect_file(file_path, parent):
    if file_path.suffix == ".c" and file_path.name.startswith("test_"):
        return UnitFile.from_parent(parent, path=file_path)
    return None


class UnitFile(pytest.File):
    def collect(self):
        # A file may name its cases through a macro of its own.
        text = self.path.read_text()
        definition = r"#define (\w+)\(\w+\)[\s\\]+cmocka_unit_test\w*\("
        macros = "|".join([r"cmocka_unit_test\w*", *re.findall(definition, text)])
        cases = re.findall(rf"\b(?:{macros})\(\s*(\w+)", re.sub(definition, "", text))
        assert cases, "no cmocka_unit_test in this file"
        return [UnitCase.from_parent(self, name=case) for case in dict.fromkeys(cases)]


class UnitCase(pytest.Item):
    def runtest(self):
        program = BUILD / "tests/unit" / f"{self.path.parent.name}_{self.path.stem}"
        done = subprocess.run(
            [program], env={**os.environ, **SANITIZER_OPTIONS, "UNIT_CASE": self.name},
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
        if done.returncode != 0 or not re.search(r"PASSED +\] [1-9]", done.stdout):
            pytest.fail(done.stdout, pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name
