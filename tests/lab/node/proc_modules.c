/* Preloaded on nodes whose kernel has no /proc/modules: nothing can be mounted on a file that procfs lacks. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

static const char *redirect(const char *path)
{
    return path && strcmp(path, "/proc/modules") == 0 ? "/run/lab/modules" : path;
}

/* Each wrapped call takes at most five word-sized arguments, which pass through in registers. */
#define WRAP(name, first, second)                                           \
    long name(const char *a, const char *b, long c, long d, long e)         \
    {                                                                       \
        static long (*real)(const char *, const char *, long, long, long);  \
        if (!real)                                                          \
            real = dlsym(RTLD_NEXT, #name);                                 \
        return real(first, second, c, d, e);                                \
    }
#define PATH_FIRST(name) WRAP(name, redirect(a), b)
#define PATH_SECOND(name) WRAP(name, a, redirect(b))

PATH_FIRST(open)
PATH_FIRST(open64)
PATH_FIRST(fopen)
PATH_FIRST(fopen64)
PATH_FIRST(stat)
PATH_FIRST(stat64)
PATH_FIRST(access)
PATH_SECOND(openat)
PATH_SECOND(openat64)
PATH_SECOND(faccessat)
PATH_SECOND(statx)
