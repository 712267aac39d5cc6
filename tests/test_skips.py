"""A test that needs what is not installed skips with the reason."""

import pytest
from conftest import required_to_build


def test_an_llvm_without_its_headers_is_a_skip(tmp_path, monkeypatch):
    llvm_config = tmp_path / "llvm-config"
    llvm_config.write_text("#!/bin/sh\necho 19.1.7\n")
    llvm_config.chmod(0o755)
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setenv("CXX", "sh")
    with pytest.raises(pytest.skip.Exception, match="has no headers"):
        required_to_build(str(llvm_config))
