// Python's C API, the same from 3.9 on. The symbols are weak: they are null in a C program, and the
// toolkit needs neither Python's headers nor its library.
#pragma once

#pragma GCC visibility push(default)
extern "C" {
struct PyObject;
[[gnu::weak]] extern const unsigned long Py_Version;  // From 3.11 on.
[[gnu::weak]] int Py_IsInitialized();
[[gnu::weak]] void Py_DecRef(PyObject*);
[[gnu::weak]] void Py_IncRef(PyObject*);
[[gnu::weak]] void* PyGILState_GetThisThreadState();
[[gnu::weak]] int PyGILState_Ensure();
[[gnu::weak]] void PyGILState_Release(int);
[[gnu::weak]] void* PyEval_SaveThread();
[[gnu::weak]] void PyEval_RestoreThread(void*);
[[gnu::weak]] PyObject* PyEval_GetFrame();
[[gnu::weak]] PyObject* PyFrame_GetBack(PyObject*);
[[gnu::weak]] PyObject* PyFrame_GetCode(PyObject*);
[[gnu::weak]] int PyFrame_GetLineNumber(PyObject*);
[[gnu::weak]] PyObject* PyObject_GetAttr(PyObject*, PyObject*);
[[gnu::weak]] PyObject* PyObject_GetAttrString(PyObject*, const char*);
[[gnu::weak]] PyObject* PyDict_GetItemString(PyObject*, const char*);
[[gnu::weak]] PyObject* PyUnicode_InternFromString(const char*);
[[gnu::weak]] const char* PyUnicode_AsUTF8(PyObject*);
[[gnu::weak]] long PyLong_AsLong(PyObject*);
[[gnu::weak]] PyObject* PyErr_Occurred();
[[gnu::weak]] void PyErr_Clear();
}
#pragma GCC visibility pop
