#include "log_lines.h"

#include <stdlib.h>
#include <string.h>

static const char joined_name[] = "<kernel>:";
static const char mark[] = "#line ";

/* Counts on from the last mark, `#line NUMBER "NAME"`, above the line. */
static void append_place(const char* joined, long wanted, bcl_text* out) {
  const char* name = NULL;
  long number = 1;
  for (long passed = 1; passed < wanted && *joined; ++passed, ++number) {
    if (strncmp(joined, mark, strlen(mark)) == 0) {
      char* rest = NULL;
      number = strtol(joined + strlen(mark), &rest, 10) - 1;
      if (strncmp(rest, " \"", 2) == 0) name = rest + 2;
    }
    joined += strcspn(joined, "\n");
    joined += *joined == '\n';
  }
  for (; name && *name && *name != '"'; ++name) {
    name += name[0] == '\\' && name[1];
    bcl_text_append(out, name, 1);
  }
  bcl_text_format(out, "%s%ld", name ? ":" : joined_name, number);
}

void bcl_restore_lines(const char* log, const char* joined, bcl_text* out) {
  for (const char* place = strstr(log, joined_name); place; place = strstr(log, joined_name)) {
    char* rest = NULL;
    const long line = strtol(place + strlen(joined_name), &rest, 10);
    bcl_text_append(out, log, (size_t)(place - log));
    append_place(joined, line, out);
    log = rest;
  }
  bcl_text_format(out, "%s", log);
}
