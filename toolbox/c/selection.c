#include <ctype.h>
#include <string.h>

#include "device_list.h"
#include "failure.h"
#include "text.h"

static bool contains_in_any_case(const char* text, const char* part) {
  for (; *text; ++text) {
    size_t i = 0;
    while (part[i] && tolower((unsigned char)text[i]) == tolower((unsigned char)part[i])) ++i;
    if (!part[i]) return true;
  }
  return !*part;
}

static bool has_name(const bcl_device* device, const char* name) {
  return contains_in_any_case(device->name, name) || contains_in_any_case(device->vendor, name) ||
         contains_in_any_case(device->platform, name);
}

/* Appends the first criterion that the device fails to `why`. */
static bool meets(const bcl_device* device, const bcl_criteria* wanted, bcl_text* why) {
  if (wanted->id && strcmp(wanted->id, device->id) != 0) {
    bcl_text_format(why, "is not device %s", wanted->id);
  } else if (wanted->type && !(wanted->type & device->type)) {
    bcl_text_format(why, "is of type %s, not %s", bcl_type_name(device->type),
                    bcl_type_name(wanted->type));
  } else if (wanted->name && !has_name(device, wanted->name)) {
    bcl_text_format(why, "has no \"%s\" in its name or vendor", wanted->name);
  } else if (wanted->fp64 && !device->fp64) {
    bcl_text_format(why, "has no fp64");
  } else if (device->memory < wanted->min_memory) {
    bcl_text_format(why, "has %llu MiB of memory, less than %llu MiB",
                    (unsigned long long)(device->memory >> 20),
                    (unsigned long long)(wanted->min_memory >> 20));
  } else if (!device->usable) {
    bcl_text_format(why, "is unavailable or has no compiler");
  } else {
    return true;
  }
  return false;
}

static const bcl_device* best_match(const bcl_device_list* list, const bcl_criteria* wanted) {
  const bcl_device* best = NULL;
  bcl_text unused = {0};
  for (size_t i = 0; i < list->count; ++i) {
    const bcl_device* device = &list->devices[i];
    if (!meets(device, wanted, &unused)) continue;
    if (!best || (best->shares_host_memory && !device->shares_host_memory)) best = device;
  }
  bcl_text_free(&unused);
  return best;
}

static void explain(const bcl_device* device, const bcl_device* chosen, const bcl_criteria* tried,
                    size_t tried_count, bcl_text* report) {
  bcl_text_format(report, "%s (%s) ", device->id, device->name);
  for (size_t i = 0; i < tried_count; ++i) {
    if (i > 0) bcl_text_format(report, "; ");
    if (meets(device, &tried[i], report) && chosen) {
      const bool by_memory = device->shares_host_memory && !chosen->shares_host_memory;
      bcl_text_format(report, "would do, but %s %s", chosen->id,
                      by_memory ? "has memory of its own" : "comes first");
    }
  }
  bcl_text_format(report, "\n");
}

bcl_status bcl_select(const bcl_device_list* list, const bcl_criteria* choices, size_t choice_count,
                      const bcl_device** chosen, char** report) {
  static const bcl_criteria anything = {0};
  if (report) *report = NULL;
  if (!list || !chosen || (choice_count > 0 && !choices)) return bcl_fail_null(__func__);
  if (choice_count == 0) {
    choices = &anything;
    choice_count = 1;
  }
  size_t tried = 0;
  *chosen = NULL;
  while (!*chosen && tried < choice_count) *chosen = best_match(list, &choices[tried++]);

  bcl_text lines = {0};
  for (size_t i = 0; i < list->count; ++i) {
    if (&list->devices[i] != *chosen) explain(&list->devices[i], *chosen, choices, tried, &lines);
  }
  bcl_status status = BCL_OK;
  if (!*chosen) {
    status = bcl_fail(BCL_NO_DEVICE, "no OpenCL device fits the request:\n%.*s",
                      (int)lines.size - 1, bcl_text_string(&lines));
  }
  bcl_text_give(&lines, report);
  return status;
}

bcl_status bcl_select_fp64_gpu_or_cpu(const bcl_device_list* list, const bcl_device** chosen,
                                      char** report) {
  const bcl_criteria choices[] = {{.type = CL_DEVICE_TYPE_GPU, .fp64 = true},
                                  {.type = CL_DEVICE_TYPE_CPU}};
  return bcl_select(list, choices, 2, chosen, report);
}
