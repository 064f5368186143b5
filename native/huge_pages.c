// Importing this module makes CPython keep its small objects in Linux's huge pages. Only `refold-opt` imports it.
// A large module is millions of small objects, and with ordinary pages a tenth of the time goes to finding those.
#include <Python.h>
#include <sys/mman.h>

enum { ARENA = 1 << 20, HUGE_PAGE = 2 << 20 };

static PyObjectArenaAllocator usual;
static char *next, *end;

static void *new_arena(void *context, size_t size) {
    if (size != ARENA) return usual.alloc(context, size);  // as for frames, which come and go
    if (next == end) {
        char *start = mmap(NULL, 2 * HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (start == MAP_FAILED) return NULL;
        size_t skipped = -(size_t)start % HUGE_PAGE;
        next = start + skipped;
        end = next + HUGE_PAGE;
        if (skipped) munmap(start, skipped);
        munmap(end, HUGE_PAGE - skipped);
        madvise(next, HUGE_PAGE, MADV_HUGEPAGE);
    }
    next += size;
    return next - size;
}

static PyModuleDef module = {PyModuleDef_HEAD_INIT, "refold_huge_pages"};

PyMODINIT_FUNC PyInit_refold_huge_pages(void) {
    if (usual.alloc == NULL) {
        PyObject_GetArenaAllocator(&usual);
        PyObjectArenaAllocator huge = {usual.ctx, new_arena, usual.free};  // which is munmap
        PyObject_SetArenaAllocator(&huge);
    }
    return PyModule_Create(&module);
}
