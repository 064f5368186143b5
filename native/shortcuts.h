// Inline forms of the calls into CPython that the compiled core makes most. setup.py puts this before mypyc's output.
#include <Python.h>

#if !defined(Py_GIL_DISABLED) && !defined(PYPY_VERSION)

// From the root on: the core asks for roots such as Operation, which come last among the many bases of an op.
static inline int refold_has_class(PyObject *object, PyTypeObject *cls) {
    if (Py_TYPE(object) == cls) return 1;
    PyObject *bases = Py_TYPE(object)->tp_mro;
    if (bases == NULL) return PyType_IsSubtype(Py_TYPE(object), cls);
    PyObject **items = ((PyTupleObject *)bases)->ob_item;
    for (Py_ssize_t index = Py_SIZE(bases) - 1; index > 0; index--) {
        if (items[index] == (PyObject *)cls) return 1;
    }
    return 0;
}

// CPython follows each miss with a search for `__class__`. As for compiled classes, only the true class counts here.
static inline int refold_is_instance(PyObject *object, PyObject *cls) {
    return PyType_CheckExact(cls) ? refold_has_class(object, (PyTypeObject *)cls) : PyObject_IsInstance(object, cls);
}

static inline int refold_append(PyObject *list, PyObject *item) {
    if (item == NULL || !PyList_Check(list) || Py_SIZE(list) >= ((PyListObject *)list)->allocated) {
        return PyList_Append(list, item);
    }
    ((PyListObject *)list)->ob_item[Py_SIZE(list)] = Py_NewRef(item);
    Py_SET_SIZE(list, Py_SIZE(list) + 1);
    return 0;
}

#undef PyObject_TypeCheck
#define PyObject_TypeCheck(object, cls) refold_has_class((PyObject *)(object), cls)
#define PyObject_IsInstance refold_is_instance
#define PyList_Append refold_append

#endif
