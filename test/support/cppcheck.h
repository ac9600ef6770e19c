/* cppcheck.h: cppcheck reads no system headers, so it gets plain forms of the macros that it cannot
 * guess. No source includes this. */
#define Test(suite, name, ...) void suite##_##name(void)
#define TestSuite(...)
#define ReportHook(kind) void hook_##kind
#define json_array_foreach(a, i, v) for (i = 0; (v = json_array_get(a, i)); i++)
