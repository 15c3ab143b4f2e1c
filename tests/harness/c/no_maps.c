/* Loads the library that its argument names, but hides RedisModule_ReplyWithMap from it. The
 * library then panics in any command that replies with a map. */
#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

static int (*get_api)(const char *name, void *function);

static int get_api_but_maps(const char *name, void *function) {
    return strcmp(name, "RedisModule_ReplyWithMap") ? get_api(name, function) : 1;
}

int RedisModule_OnLoad(void *ctx, void **argv) {
    const char *(*text)(void *string, size_t *len);
    get_api = *(void **)ctx;
    get_api("RedisModule_StringPtrLen", &text);
    void *library = dlopen(text(argv[0], NULL), RTLD_NOW);
    int (*on_load)(void *ctx, void **argv, int argc) = dlsym(library, "RedisModule_OnLoad");
    *(void **)ctx = get_api_but_maps;
    return on_load(ctx, NULL, 0);
}
