"""Vectors in every form, at the values that were stored or typed."""

import numpy as np
import pytest
from safetensors.numpy import save_file

from steering import InputError
from steering.readers import read_rows, read_vector


@pytest.mark.parametrize("shape", [(3,), (1, 3), (1, 1, 3)])
@pytest.mark.parametrize("dtype", ["<f2", "<f4", "<f8"])
def test_stored_vectors_keep_their_bits(shape, dtype, tmp_path):
    vector = np.array([0.1, -2, 1e-7], dtype).reshape(shape)
    np.save(tmp_path / "v.npy", vector)
    np.save(tmp_path / "swapped.npy", vector.astype(vector.dtype.newbyteorder()))
    np.savez(tmp_path / "v.npz", other=-vector, **{"a:b": vector})
    save_file({"v": vector}, tmp_path / "v.safetensors")
    for name in ("v.npy", "swapped.npy", "v.npz:a:b", "v.safetensors", "v.safetensors:v"):
        assert read_vector(name, tmp_path).tolist() == vector.ravel().tolist()


def test_arrays_flatten_row_by_row_however_they_are_stored(tmp_path):
    np.save(tmp_path / "v.npy", np.asfortranarray([[1.0, 2.0], [3.0, 4.0]]))
    assert read_vector("v.npy", tmp_path).tolist() == [1, 2, 3, 4]
    assert read_rows("v.npy", tmp_path).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("v.json", "[0.1, -2.5, 3e2]"),
        ("v.json", '\ufeff{"v": [[["0.1", -2.5, 300]]]}'),
        ("v.json:v", '{"layer": 3, "v": [0.1, -2.5, 300]}'),
        ("v.csv", "0.1,-2.5,300"),
        ("v.csv", "\ufeff0.1\r\n-2.5\r\n\r\n3E+2\r\n"),
        ("v.csv", "My direction\n\na;b;c\n0,1;-2,5;300\n;;\n"),
        ("v.csv", ",0\n0,0.1\n1,-2.5\n2,300\n"),
        ("v.csv:value", 'name,value\n"a, b",0.1\nc,−2.5\nd,300\n'),
        ("v.txt", "# from numpy.savetxt\n1e-01 -2.5e+00 3e+02\n"),
        ("v.tsv", "0.1\t-2.5\t300\t\n"),
    ],
)
def test_typed_vectors_are_exact(name, text, tmp_path):
    (tmp_path / name.partition(":")[0]).write_bytes(text.encode())
    assert read_vector(name, tmp_path).tolist() == ["0.1", "-2.5", "300"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("v.csv", "1,2\n3\n", "line 2 has 1 entries"),
        ("v.csv", "1,,3\n", "line 1"),
        ("v.csv", "1\nNaN\n", "line 2"),
        ("v.csv", "value\n#DIV/0!\n1\n", "line 2"),
        ("v.csv", "value\n０．５\n1\n", "line 2"),
        ("v.csv", "value,note\n1,checked\n", "file:column"),
        ("v.csv", "1,234;5\n", "thousands or decimals"),
        ("v.csv", "0,1,2\n4,5,6\n", "header or data"),
        ("v.csv", "1e999999999", "limit"),
        ("v.csv", "", "is empty"),
        ("v.json", "[1e999999999]", "limit"),
        ("v.json", "[" * 100_000, "nested too deeply"),
        ("v.json", "[1, true]", "entry 1"),
        ("v.json", '{"a": [1], "b": [2]}', "several entries"),
        ("v.json", '{"a": [1], "a": [2]}', "twice"),
        ("v.npy", "version https://git-lfs.github.com/spec/v1", "Git LFS"),
        ("v.pt", "", "pickle"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_vectors_name_the_file_the_field_and_the_cause(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: steer.direction: .*{message}"):
        read_vector(name, tmp_path, "steer.direction")


def test_a_name_may_start_at_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "v.json").write_text('{"v": [1]}')
    assert read_vector("~/v.json:v", tmp_path / "elsewhere").tolist() == ["1"]
