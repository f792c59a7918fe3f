#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/base.h"

static _Thread_local char message[MESSAGE_SIZE];

void set_error(const char *format, ...)
{
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, sizeof text);
}

const char *sonopod_error(void)
{
    return message;
}

const char *sonopod_version(void)
{
    return SONOPOD_VERSION;
}
