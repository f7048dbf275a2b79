#include "sim/machine/machine_file.h"

#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>

enum {
    FILE_VERSION = 1,
    MAX_FILE_SIZE = 1 << 20,
};

struct parse {
    const char *next; // what inih has yet to see
    int line;
    int *key_lines; // where each key was set, or 0
    bool any_key;
    struct machine_file *file;
    struct error *error;
    int error_line; // or 0
};

// Gives inih a line without its comment, which may be long, and without its indentation, which
// inih would take to continue the value above.
static char *next_line(char *line, int room, void *context) {
    struct parse *parse = context;
    if (!*parse->next || parse->error_line)
        return NULL;
    parse->line++;
    const char *start = parse->next + strspn(parse->next, " \t");
    size_t length = strcspn(start, "#;\r\n");
    const char *end = start + strcspn(start, "\r\n");
    parse->next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    if (length >= (size_t)room - 1) {
        error_format(parse->error, "the line is over the limit of %d bytes", room - 2);
        parse->error_line = parse->line;
        return NULL;
    }
    snprintf(line, (size_t)room, "%.*s\n", (int)length, start);
    return line;
}

// Without surrounding blanks or quotes. The caller frees it.
static char *bare(const char *text) {
    text += strspn(text, " \t\"'");
    char *copy = string_copy(text);
    for (char *end = copy + strlen(copy); end > copy && strchr(" \t\"'", end[-1]);)
        *--end = '\0';
    return copy;
}

static bool set_machine_key(struct parse *parse, const char *name, const char *value) {
    struct machine *machine = &parse->file->machine;
    size_t key;
    if (!machine_key_find(name, &key, parse->error))
        return false;
    struct numeral before = machine_get(machine, key);
    if (!machine_set(machine, name, value, parse->error))
        return false;
    if (parse->key_lines[key] && strcmp(before.text, machine_get(machine, key).text) != 0)
        return error_set(parse->error, "%s is already %s, on line %d; remove one of the two",
                         machine_key_name(key).text, before.text, parse->key_lines[key]);
    parse->key_lines[key] = parse->line;
    return true;
}

static bool set_key(struct parse *parse, const char *name, const char *value) {
    struct machine_file *file = parse->file;
    parse->any_key = true;
    if (strcasecmp(name, "name") == 0) {
        if (*value)
            snprintf(file->machine.name, sizeof file->machine.name, "%s", value);
    } else if (strcasecmp(name, "unconfirmed") == 0) {
        size_t used = strlen(file->unconfirmed);
        snprintf(file->unconfirmed + used, sizeof file->unconfirmed - used, "%s%s",
                 used && *value ? ", " : "", value);
    } else if (strcasecmp(name, "version") != 0) {
        return set_machine_key(parse, name, value);
    } else if (strtod(value, NULL) != FILE_VERSION) {
        return error_set(parse->error,
                         "this cachecheck reads machine files of version %d, not '%.20s'",
                         FILE_VERSION, value);
    }
    return true;
}

static int on_key(void *context, const char *raw_section, const char *name, const char *raw_value) {
    struct parse *parse = context;
    char *section = bare(raw_section), *value = bare(raw_value);
    bool whole = !*section || strchr(name, '.');
    char *key = whole ? string_copy(name) : string_format("%s.%s", section, name);
    if (!set_key(parse, key, value))
        parse->error_line = parse->line;
    free(key);
    free(section);
    free(value);
    return !parse->error_line;
}

// The first line that sets a key of the level that the message starts with, or 1.
static int line_at_fault(const struct parse *parse) {
    size_t length = strcspn(parse->error->message, ":");
    int line = 0;
    for (size_t key = 0; key < machine_key_count(); key++)
        if (strncmp(machine_key_name(key).text, parse->error->message, length) == 0 &&
            parse->key_lines[key] && (!line || parse->key_lines[key] < line))
            line = parse->key_lines[key];
    return line ?: 1;
}

static bool parse_text(const char *text, const char *path, struct machine_file *file,
                       struct error *error) {
    *file = (struct machine_file){.machine = machine_generic()};
    snprintf(file->machine.name, sizeof file->machine.name, "%s", basename(path));
    struct parse parse = {.next = text, .file = file, .error = error};
    parse.key_lines = memory_new(machine_key_count(), sizeof *parse.key_lines);
    int line = ini_parse_stream(next_line, &parse, on_key, &parse) ?: parse.error_line;
    if (line != parse.error_line) {
        error_format(error, "expected [LEVEL] or KEY = VALUE; start a comment with #");
    } else if (!line && !parse.any_key) {
        error_format(error,
                     "it sets no key; a machine file has lines such as [l1d] and size = 32K");
        line = 1;
    } else if (!line && !machine_validate(&file->machine, error)) {
        line = line_at_fault(&parse);
    }
    free(parse.key_lines);
    machine_inherit(&file->machine);
    return !line || error_prefix(error, "%s:%d", path, line);
}

static bool refuse_unknown(const char *name, struct error *error) {
    char names[256] = "host";
    for (const struct machine_preset *preset = machine_presets; preset->name; preset++)
        snprintf(names + strlen(names), sizeof names - strlen(names), ", %s", preset->name);
    return error_set(error, "'%s' is neither a file nor a machine; the machines are %s", name,
                     names);
}

static bool read_text(const char *path, char *text, struct error *error) {
    FILE *in = fopen(path, "re");
    if (!in && errno == ENOENT)
        return refuse_unknown(path, error);
    size_t size = in ? fread(text, 1, MAX_FILE_SIZE + 1, in) : 0;
    bool read = (in && !ferror(in)) || error_set_errno(error, "cannot read %s", path);
    if (in)
        fclose(in);
    if (read && size > MAX_FILE_SIZE)
        return error_set(error, "%s is over the limit of 1M for a machine file", path);
    if (read && strlen(text) != size)
        return error_set(error, "%s:1: it is binary or UTF-16; save it as UTF-8 text", path);
    return read;
}

// Text pasted from a web page has no-break spaces.
static char *with_plain_spaces(char *text) {
    for (char *at = text; (at = strstr(at, "\xc2\xa0"));)
        at[0] = at[1] = ' ';
    return text;
}

// As people write them: Zen 3, icelake, golden_cove.
static bool is_preset_name(const char *typed, const char *name) {
    for (;; typed++, name++) {
        typed += strspn(typed, " -_");
        name += *name == '-';
        if (tolower((unsigned char)*typed) != *name || !*name)
            return !*typed && !*name;
    }
}

static const struct machine_preset *find_preset(const char *name) {
    for (const struct machine_preset *preset = machine_presets; preset->name; preset++)
        if (is_preset_name(name, preset->name))
            return preset;
    return NULL;
}

bool machine_file_load_timing(const char *name, struct machine_file *file) {
    const struct machine_preset *preset = find_preset(name);
    return preset && preset->timing &&
           parse_text(preset->timing, preset->name, file, &(struct error){0});
}

bool machine_file_load(const char *name, struct machine_file *file, struct error *error) {
    const struct machine_preset *preset = find_preset(name);
    if (preset)
        return parse_text(preset->text, preset->name, file, error);
    char *text = memory_new(MAX_FILE_SIZE + 2, 1);
    bool loaded =
        read_text(name, text, error) && parse_text(with_plain_spaces(text), name, file, error);
    free(text);
    return loaded;
}
