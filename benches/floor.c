/* A module that makes a limiter's calls to the module API and decides nothing. What it costs is
 * the server's share, which no work on redis-rl can lower. */
#include <stddef.h>

static const char *(*StringPtrLen)(void *string, size_t *len);
static void *(*CreateString)(void *ctx, const char *bytes, size_t len);
static void *(*OpenKey)(void *ctx, void *name, int mode);
static size_t (*ValueLength)(void *key);
static int (*StringTruncate)(void *key, size_t len);
static char *(*StringDMA)(void *key, size_t *len, int mode);
static int (*SetExpire)(void *key, long long millis);
static long long (*GetAbsExpire)(void *key);
static void (*CloseKey)(void *key);
static int (*Replicate)(void *ctx, const char *command, const char *format, ...);
static int (*SignalModifiedKey)(void *ctx, void *name);
static int (*NotifyKeyspaceEvent)(void *ctx, int type, const char *event, void *name);
static int (*ReplyWithArray)(void *ctx, long len);
static int (*ReplyWithLongLong)(void *ctx, long long value);
static long long (*CachedMicroseconds)(void);
static long long (*Milliseconds)(void);
static void (*SetModuleAttribs)(void *ctx, const char *name, int version, int api_version);
static void (*SetModuleOptions)(void *ctx, int options);
static int (*CreateCommand)(void *ctx, const char *name, void *run, const char *flags, int, int, int);

enum { READ_WRITE = 3, STRING_EVENT = 1 << 3, NO_IMPLICIT_SIGNAL = 1 << 1, VALUE_LEN = 25 };
static void *keep_ttl;

static int answer(void *ctx, void **argv, int admits) {
    size_t len;
    StringPtrLen(argv[2], &len);
    StringPtrLen(argv[3], &len);
    (CachedMicroseconds ? CachedMicroseconds : Milliseconds)();
    void *key = OpenKey(ctx, argv[1], READ_WRITE);
    if (ValueLength(key) == 0) {
        StringTruncate(key, VALUE_LEN);
        SetExpire(key, 60000);
    }
    char *value = StringDMA(key, &len, READ_WRITE);
    long long count = (*value += admits) & 63;
    if (admits) {
        GetAbsExpire(key);
        Replicate(ctx, "SET", "sbs", argv[1], value, len, keep_ttl);
    }
    CloseKey(key);
    if (admits) {
        SignalModifiedKey(ctx, argv[1]);
        NotifyKeyspaceEvent(ctx, STRING_EVENT, "floor", argv[1]);
    }
    long long admission[] = {1, 1000, 900 + count, 0, 58000};
    long long denial[] = {0, 3, count, 3598000, 3598000};
    ReplyWithArray(ctx, 5);
    for (int field = 0; field < 5; field++) ReplyWithLongLong(ctx, (admits ? admission : denial)[field]);
    return 0;
}

static int admit(void *ctx, void **argv) { return answer(ctx, argv, 1); }
static int deny(void *ctx, void **argv) { return answer(ctx, argv, 0); }

int RedisModule_OnLoad(void *ctx) {
    int (*get_api)(const char *name, void *function) = *(void **)ctx;
#define GET(name) get_api("RedisModule_" #name, &name)
    GET(StringPtrLen), GET(CreateString), GET(OpenKey), GET(ValueLength), GET(StringTruncate);
    GET(StringDMA), GET(SetExpire), GET(GetAbsExpire), GET(CloseKey), GET(Replicate);
    GET(SignalModifiedKey), GET(NotifyKeyspaceEvent), GET(ReplyWithArray), GET(ReplyWithLongLong);
    GET(CachedMicroseconds), GET(Milliseconds), GET(SetModuleAttribs), GET(SetModuleOptions);
    GET(CreateCommand);
    SetModuleAttribs(ctx, "floor", 1, 1);
    SetModuleOptions(ctx, NO_IMPLICIT_SIGNAL);
    keep_ttl = CreateString(NULL, "KEEPTTL", 7);
    return CreateCommand(ctx, "floor.admit", admit, "write deny-oom fast", 1, 1, 1) ||
           CreateCommand(ctx, "floor.deny", deny, "write deny-oom fast", 1, 1, 1);
}
