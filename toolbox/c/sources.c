#include "sources.h"

#include <errno.h>
#include <string.h>

#include "failure.h"
#include "system.h"

enum { MAX_INCLUDE_DEPTH = 32 };

typedef struct joiner {
  const char* options;
  bcl_text* joined;
  bool complete;
} joiner;

typedef struct open_file {
  const struct open_file* includer;
  const char* name;
  int depth;
} open_file;

static const char* skip_blanks(const char* text) {
  return text + strspn(text, " \t");
}

/* What follows `#word` on the line, or NULL if it is no such directive. */
static const char* after_directive(const char* line, const char* word) {
  line = skip_blanks(line);
  if (*line != '#') return NULL;
  line = skip_blanks(line + 1);
  return strncmp(line, word, strlen(word)) == 0 ? skip_blanks(line + strlen(word)) : NULL;
}

static bool ends_in_comment(const char* line, const char* end, bool in_comment) {
  for (const char* at = line; at < end; ++at) {
    if (in_comment ? at[0] == '*' && at[1] == '/' : at[0] == '/' && at[1] == '*') {
      in_comment = !in_comment;
      ++at;
    } else if (!in_comment && at[0] == '/' && at[1] == '/') {
      break;
    } else if (!in_comment && at[0] == '"') {
      for (++at; at < end && *at != '"'; ++at) at += *at == '\\';
    }
  }
  return in_comment;
}

static void mark_line(bcl_text* joined, const char* name, int line) {
  bcl_text_format(joined, "#line %d \"", line);
  for (const char* at = name; *at; ++at) {
    if (*at == '"' || *at == '\\') bcl_text_append(joined, "\\", 1);
    bcl_text_append(joined, *at == '\n' ? " " : at, 1);
  }
  bcl_text_format(joined, "\"\n");
}

static bool read_from(const char* folder, size_t folder_length, const char* name, size_t length,
                      bcl_text* path, bcl_text* content) {
  path->size = content->size = 0;
  if (folder_length > 0 && !bcl_is_absolute(name)) {
    bcl_text_format(path, "%.*s/", (int)folder_length, folder);
  }
  bcl_text_append(path, name, length);
  return bcl_text_append_file(content, bcl_text_string(path));
}

static bool read_included(const char* options, const char* includer, const char* operand,
                          bcl_text* path, bcl_text* content) {
  if (*operand != '"' && *operand != '<') return false;
  const char* name = operand + 1;
  const size_t length = strcspn(name, "\">\n");
  const char* slash = bcl_last_separator(includer);
  if (*operand == '"' &&
      read_from(includer, slash ? (size_t)(slash - includer) : 0, name, length, path, content)) {
    return true;
  }
  for (const char* at = strstr(options, "-I"); at; at = strstr(at + 2, "-I")) {
    if (at > options && at[-1] != ' ') continue;
    const char* folder = skip_blanks(at + 2);
    const bool quoted = *folder == '"';
    folder += quoted;
    if (read_from(folder, strcspn(folder, quoted ? "\"" : " "), name, length, path, content)) {
      return true;
    }
  }
  return false;
}

static bool is_open(const open_file* file, const char* name) {
  for (; file; file = file->includer) {
    if (strcmp(file->name, name) == 0) return true;
  }
  return false;
}

static void join(joiner* state, const open_file* file, const char* text);

static bool join_included(joiner* state, const open_file* file, const char* operand) {
  bcl_text path = {0};
  bcl_text content = {0};
  const bool found = file->depth < MAX_INCLUDE_DEPTH &&
                     read_included(state->options, file->name, operand, &path, &content);
  if (!found) {
    state->complete = false;
  } else if (!is_open(file, path.data)) {
    join(state, &(open_file){file, path.data, file->depth + 1}, bcl_text_string(&content));
  }
  bcl_text_free(&path);
  bcl_text_free(&content);
  return found;
}

/* #pragma once means nothing in joined text, so it becomes a guard named after the content. */
static void open_guard(bcl_text* joined, const char* text) {
  const unsigned long long guard = bcl_hash(text, strlen(text));
  bcl_text_format(joined, "#ifndef BCL_ONCE_%llx\n#define BCL_ONCE_%llx\n", guard, guard);
}

static void join(joiner* state, const open_file* file, const char* text) {
  if (strncmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3;
  mark_line(state->joined, file->name, 1);
  bool in_comment = false;
  bool guarded = false;
  bool needs_mark = false;
  int number = 1;
  for (const char* line = text; *line; ++number) {
    const char* end = line + strcspn(line, "\n");
    const char* code = in_comment ? "" : line;
    const char* included = after_directive(code, "include");
    const char* pragma = after_directive(code, "pragma");
    in_comment = ends_in_comment(line, end, in_comment);
    if (included && join_included(state, file, included)) {
      if (in_comment) bcl_text_format(state->joined, "/*\n");
      needs_mark = true;
    } else if (pragma && !guarded && strncmp(pragma, "once", 4) == 0) {
      open_guard(state->joined, text);
      guarded = needs_mark = true;
    } else {
      bcl_text_format(state->joined, "%.*s\n", (int)(end - line), line);
      /* The compiler ignores marks in a branch that it skips. */
      needs_mark |= after_directive(code, "el") || after_directive(code, "endif");
    }
    const char* last = end > line && end[-1] == '\r' ? end - 1 : end;
    const bool continues = last > line && last[-1] == '\\';
    if (needs_mark && !in_comment && !continues) {
      mark_line(state->joined, file->name, number + 1);
      needs_mark = false;
    }
    line = *end ? end + 1 : end;
  }
  if (guarded) bcl_text_format(state->joined, "#endif\n");
}

bcl_status bcl_join_sources(const bcl_source* sources, size_t count, const char* options,
                            bcl_text* joined, bool* complete) {
  joiner state = {options, joined, true};
  for (size_t i = 0; i < count; ++i) {
    const bcl_source* source = &sources[i];
    if (!source->name) return bcl_fail(BCL_INVALID_ARGUMENT, "source %zu has no name", i);
    bcl_text content = {0};
    if (!source->text && !bcl_text_append_file(&content, source->name)) {
      const int reason = errno;
      bcl_text_free(&content);
      return bcl_fail(BCL_FILE_ERROR, "cannot read %s: %s", source->name, strerror(reason));
    }
    join(&state, &(open_file){NULL, source->name, 0},
         source->text ? source->text : bcl_text_string(&content));
    bcl_text_free(&content);
  }
  *complete = state.complete;
  return joined->failed ? bcl_fail_host_memory() : BCL_OK;
}
