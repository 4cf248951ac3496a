"""What an editor shows of the public classes is whole and true."""

import doctest
import inspect
from pathlib import Path
from typing import Annotated, Unpack, get_args, get_origin, get_type_hints, is_typeddict

import pytest
from pydantic import SecretStr

import obsmem
from obsmem import AsyncMemory, Context, Memory, MemorySettings
from obsmem_streams.settings import Settings


def methods(cls):
    return [each for name, each in vars(cls).items() if inspect.isfunction(each) and not name.startswith("_")]


def leaves(hint):
    if get_origin(hint) is Annotated:
        return leaves(get_args(hint)[0])
    return {leaf for each in get_args(hint) for leaf in leaves(each)} or {hint}


def test_the_typed_settings_are_the_settings():
    typed = get_type_hints(MemorySettings)
    assert typed.keys() == Settings.model_fields.keys(), "add it to obsmem/arguments.py"
    for name, field in Settings.model_fields.items():
        declared = leaves(field.annotation)
        assert leaves(typed[name]) == declared | ({str} if declared & {Path, SecretStr} else set()), name
    for cls in (Memory, AsyncMemory):
        assert get_type_hints(cls.__init__)["settings"] == Unpack[MemorySettings]


@pytest.mark.parametrize("method", methods(Memory) + methods(Context), ids=lambda method: method.__qualname__)
def test_a_methods_result_is_exported_and_its_example_runs(method, tmp_path, monkeypatch):
    own = [each for each in leaves(get_type_hints(method)["return"]) if each.__module__.startswith("obsmem")]
    assert all(each.__name__ in obsmem.__all__ for each in own if inspect.isclass(each) or is_typeddict(each))
    monkeypatch.chdir(tmp_path)
    Path("supply.txt").write_text("The supplier delivers within thirty days.")
    with Memory(data_dir=tmp_path / "data") as memory:
        memory.append("checkout", {"role": "user", "content": "Never restart the ledger."})
        memory.flush("checkout")
        memory.append("checkout", {"role": "user", "content": "Why is checkout slow?"})
        names = {"memory": memory, "context": memory.context("checkout")}
        example = doctest.DocTestParser().get_doctest(method.__doc__ or "", names, method.__name__, None, None)
        failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_both_memories_have_the_same_methods():
    assert {each.__name__ for each in methods(AsyncMemory)} == {each.__name__ for each in methods(Memory)}
    assert all(">>>" in each.__doc__ for each in methods(AsyncMemory))
