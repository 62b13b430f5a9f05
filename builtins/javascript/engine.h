#include "quickjs.h"

// NATIVE declares a function of the object __engine. pdk/typescript/engine.ts has their types.
#define NATIVE(name) static JSValue name(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
#define COUNT(array) (sizeof(array) / sizeof *(array))

// add_system gives the object the functions that reach WASI.
void add_system(JSContext *ctx, JSValueConst engine);

// forget_seed makes Math.random draw a new seed at its next use.
void forget_seed(void);
