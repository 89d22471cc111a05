"""The table of C signatures that the build makes from the headers."""

import ctypes
from ctypes import c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p

import pytest

from _packaging import UsageError, signatures
from cann_toolkit import _acl
from cann_toolkit._jit._tools import find_compiler


def read(folder, text):
    includes = "".join(f"#include <std{name}.h>\n" for name in ("bool", "def", "int"))
    (folder / "acl").mkdir()
    (folder / "acl/some.h").write_text(includes + text)
    return signatures.read(folder, find_compiler().command)


def test_every_kind_of_type(tmp_path):
    table = read(
        tmp_path,
        """
        typedef enum { A } Kind;
        typedef struct Thing Thing;
        typedef void* Handle;
        typedef Handle Stream;
        typedef bool (*Check)(void);
        __attribute__((visibility("default"))) void nothing(void);
        const char* text(const char* one, const char** many, int64_t row[]);
        Thing* pointers(Stream stream, Check check, const Thing* const* things);
        Kind numbers(bool a, int8_t b, uint16_t c, unsigned d, int64_t e, size_t f, float g);
        """,
    )
    found = {name: [t and getattr(ctypes, t) for t in types] for name, types in table.items()}
    numbers = ["bool", "int8", "uint16", "uint", "int64", "size_t", "float"]
    assert found == {
        "nothing": [None],
        "text": [c_char_p, c_char_p, c_void_p, c_void_p],
        "pointers": [c_void_p] * 4,
        "numbers": [c_int, *(getattr(ctypes, f"c_{name}") for name in numbers)],
    }


@pytest.mark.parametrize(
    "text", ["typedef struct { int a; } S; void f(S s);", "void f(int& x);", '#include "gone.h"']
)
def test_a_header_that_cannot_be_bound_is_named(tmp_path, text):
    with pytest.raises(UsageError, match=r"some\.h"):
        read(tmp_path, text)


def test_the_library_has_the_signatures_of_its_headers():
    library = _acl.library()
    assert library.softNpuGetDeviceCapacity.restype is c_uint64
    assert library.aclmdlSetDynamicBatchSize.argtypes == [c_uint32, c_void_p, c_size_t, c_uint64]
