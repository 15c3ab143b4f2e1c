/* Another module, for the tests of living beside one. It has its own CL.THROTTLE, and calls
 * RL.FIXED from inside every string event. */
#include <stddef.h>

static int (*reply)(void *ctx, const char *text);
static void *(*call)(void *ctx, const char *command, const char *format, ...);
static void (*free_reply)(void *reply);

static int throttle(void *ctx, void **argv, int argc) {
    (void)argv, (void)argc;
    return reply(ctx, "neighbour");
}

static int on_event(void *ctx, int type, const char *event, void *key) {
    (void)type, (void)event;
    void *answer = call(ctx, "RL.FIXED", "scc", key, "10", "60");
    if (answer) free_reply(answer);
    return 0;
}

int RedisModule_OnLoad(void *ctx) {
    const int string_events = 1 << 3;
    int (*get_api)(const char *name, void *function) = *(void **)ctx;
    void (*set_attribs)(void *ctx, const char *name, int version, int api_version);
    int (*create)(void *ctx, const char *name, void *handler, const char *flags, int, int, int);
    int (*subscribe)(void *ctx, int types, void *callback);
    get_api("RedisModule_SetModuleAttribs", &set_attribs);
    get_api("RedisModule_CreateCommand", &create);
    get_api("RedisModule_SubscribeToKeyspaceEvents", &subscribe);
    get_api("RedisModule_ReplyWithSimpleString", &reply);
    get_api("RedisModule_Call", &call);
    get_api("RedisModule_FreeCallReply", &free_reply);
    set_attribs(ctx, "neighbour", 1, 1);
    return create(ctx, "cl.throttle", throttle, "write", 1, 1, 1) ||
           subscribe(ctx, string_events, on_event);
}
