// The grammar of v0 is in the rustc book, under "v0 Symbol Format". Lifetimes are left out.
// NOLINTBEGIN(misc-no-recursion): `steps` and `depth` limit it
#include "symbols/rust_names.h"

#include "base/memory.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_NAME = 4096,
    DEEPEST = 200,
    MOST_STEPS = 20000, // since back references can multiply
    HASH_LENGTH = 17,
};

struct rust_parser {
    const char *start, *at;
    char name[LONGEST_NAME];
    size_t length;
    unsigned depth, steps, muted;
    bool failed;
};

struct rust_word {
    const char *text;
    size_t length;
};

static void put_word(struct rust_parser *parser, struct rust_word word) {
    parser->failed |= !parser->muted && word.length >= LONGEST_NAME - parser->length;
    if (parser->muted || parser->failed)
        return;
    memcpy(parser->name + parser->length, word.text, word.length);
    parser->length += word.length;
}

static void put(struct rust_parser *parser, const char *text) {
    put_word(parser, (struct rust_word){text, strlen(text)});
}

static void put_number(struct rust_parser *parser, uint64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, number);
    put(parser, text);
}

static char next(struct rust_parser *parser) {
    parser->failed |= !*parser->at;
    if (parser->failed)
        return '\0';
    return *parser->at++;
}

static bool take(struct rust_parser *parser, char wanted) {
    return *parser->at == wanted && next(parser);
}

// Whether a list that ends with E goes on.
static bool has_more(struct rust_parser *parser) {
    return !parser->failed && !take(parser, 'E');
}

static uint64_t base_62(struct rust_parser *parser) {
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (take(parser, '_'))
        return 0;
    uint64_t number = 0;
    while (!parser->failed && !take(parser, '_')) {
        const char *digit = strchr(digits, next(parser));
        parser->failed |= !digit;
        number = 62 * number + (digit ? (uint64_t)(digit - digits) : 0);
    }
    return number + 1;
}

static uint64_t optional_number(struct rust_parser *parser, char tag) {
    return take(parser, tag) ? base_62(parser) + 1 : 0;
}

static struct rust_word counted_word(struct rust_parser *parser, bool may_have_separator) {
    size_t length = 0;
    parser->failed |= !isdigit((unsigned char)*parser->at);
    if (!take(parser, '0'))
        while (!parser->failed && isdigit((unsigned char)*parser->at) && length < LONGEST_NAME)
            length = 10 * length + (size_t)(next(parser) - '0');
    if (may_have_separator)
        take(parser, '_');
    parser->failed |= strnlen(parser->at, length) < length;
    struct rust_word word = {parser->at, parser->failed ? 0 : length};
    parser->at += word.length;
    return word;
}

// One that is not ASCII stays in Punycode.
static struct rust_word identifier(struct rust_parser *parser) {
    take(parser, 'u');
    return counted_word(parser, true);
}

typedef void rust_rule(struct rust_parser *parser);

static void apply(struct rust_parser *parser, rust_rule *rule) {
    parser->failed |= ++parser->depth > DEEPEST || ++parser->steps > MOST_STEPS;
    if (!parser->failed && take(parser, 'B')) {
        uint64_t limit = (uint64_t)(parser->at - 1 - parser->start), offset = base_62(parser);
        const char *after = parser->at;
        parser->failed |= offset >= limit;
        if (!parser->failed && !parser->muted) {
            parser->at = parser->start + offset;
            apply(parser, rule);
            parser->at = after;
        }
    } else if (!parser->failed) {
        rule(parser);
    }
    parser->depth--;
}

static size_t list(struct rust_parser *parser, rust_rule *rule, const char *separator) {
    size_t count = 0;
    for (; has_more(parser); count++) {
        put(parser, count ? separator : "");
        rule(parser);
    }
    return count;
}

static void value_path(struct rust_parser *parser);
static void type_path(struct rust_parser *parser);
static void type_body(struct rust_parser *parser);

static void type(struct rust_parser *parser) {
    apply(parser, type_body);
}

static void constant(struct rust_parser *parser) {
    char kind = next(parser);
    if (kind == 'p') {
        put(parser, "_");
        return;
    }
    parser->failed |= !strchr("abchijlmnostxy", kind);
    put(parser, take(parser, 'n') ? "-" : "");
    struct rust_word digits = {parser->at, strspn(parser->at, "0123456789abcdef")};
    uint64_t value = strtoull(digits.text, NULL, 16);
    parser->at += digits.length;
    parser->failed |= !take(parser, '_');
    if (kind == 'b') {
        put(parser, value ? "true" : "false");
    } else if (digits.length > 16) {
        put(parser, "0x");
        put_word(parser, digits);
    } else {
        put_number(parser, value);
    }
}

static void argument(struct rust_parser *parser) {
    if (optional_number(parser, 'L'))
        put(parser, "'_");
    else
        apply(parser, take(parser, 'K') ? constant : type_body);
}

static void nested_path(struct rust_parser *parser, rust_rule *outer) {
    char space = next(parser);
    apply(parser, outer);
    uint64_t number = optional_number(parser, 's');
    struct rust_word word = identifier(parser);
    if (islower((unsigned char)space)) {
        put(parser, word.length ? "::" : "");
        put_word(parser, word);
        return;
    }
    put(parser, "::{");
    put(parser, space == 'C' ? "closure" : space == 'S' ? "shim" : (char[]){space, '\0'});
    put(parser, word.length ? ":" : "");
    put_word(parser, word);
    put(parser, "#");
    put_number(parser, number);
    put(parser, "}");
}

static void qualified_path(struct rust_parser *parser, char kind) {
    if (kind != 'Y') { // where the impl is written
        optional_number(parser, 's');
        parser->muted++;
        apply(parser, type_path);
        parser->muted--;
    }
    put(parser, "<");
    type(parser);
    if (kind != 'M') {
        put(parser, " as ");
        apply(parser, type_path);
    }
    put(parser, ">");
}

static void path(struct rust_parser *parser, rust_rule *outer) {
    char kind = next(parser);
    if (kind == 'C') {
        optional_number(parser, 's');
        put_word(parser, identifier(parser));
    } else if (kind == 'N') {
        nested_path(parser, outer);
    } else if (kind == 'M' || kind == 'X' || kind == 'Y') {
        qualified_path(parser, kind);
    } else if (kind == 'I') {
        apply(parser, outer);
        put(parser, outer == value_path ? "::<" : "<");
        list(parser, argument, ", ");
        put(parser, ">");
    } else {
        parser->failed = true;
    }
}

static void value_path(struct rust_parser *parser) {
    path(parser, value_path);
}

static void type_path(struct rust_parser *parser) {
    path(parser, type_path);
}

static void function_type(struct rust_parser *parser) {
    optional_number(parser, 'G');
    put(parser, take(parser, 'U') ? "unsafe " : "");
    if (take(parser, 'K')) {
        put(parser, "extern \"");
        put_word(parser, take(parser, 'C') ? (struct rust_word){"C", 1} : identifier(parser));
        put(parser, "\" ");
    }
    put(parser, "fn(");
    list(parser, type, ", ");
    put(parser, ")");
    if (!take(parser, 'u')) {
        put(parser, " -> ");
        type(parser);
    }
}

// Its associated types join its arguments, as in Fn<(u8,), Output = u8>.
static void dynamic_trait(struct rust_parser *parser) {
    apply(parser, type_path);
    while (take(parser, 'p')) {
        bool open = !parser->muted && parser->length && parser->name[parser->length - 1] == '>';
        parser->length -= open;
        put(parser, open ? ", " : "<");
        put_word(parser, identifier(parser));
        put(parser, " = ");
        type(parser);
        put(parser, ">");
    }
}

static void type_body(struct rust_parser *parser) {
    static const char *const basic[26] = {"i8",   "bool",  "char",  "f64", "str", "f32", NULL,
                                          "u8",   "isize", "usize", NULL,  "i32", "u32", "i128",
                                          "u128", "_",     NULL,    NULL,  "i16", "u16", "()",
                                          "...",  NULL,    "i64",   "u64", "!"};
    char kind = next(parser);
    if (kind >= 'a' && kind <= 'z' && basic[kind - 'a']) {
        put(parser, basic[kind - 'a']);
    } else if (kind == 'A' || kind == 'S') {
        put(parser, "[");
        type(parser);
        if (kind == 'A') {
            put(parser, "; ");
            apply(parser, constant);
        }
        put(parser, "]");
    } else if (kind == 'T') {
        put(parser, "(");
        put(parser, list(parser, type, ", ") == 1 ? ",)" : ")");
    } else if (kind == 'R' || kind == 'Q') {
        optional_number(parser, 'L');
        put(parser, kind == 'R' ? "&" : "&mut ");
        type(parser);
    } else if (kind == 'P' || kind == 'O') {
        put(parser, kind == 'P' ? "*const " : "*mut ");
        type(parser);
    } else if (kind == 'F') {
        function_type(parser);
    } else if (kind == 'D') {
        optional_number(parser, 'G');
        put(parser, "dyn ");
        list(parser, dynamic_trait, " + ");
        optional_number(parser, 'L');
    } else if (kind) {
        parser->at--;
        type_path(parser);
    }
}

// Takes one such as $LT$ or $u20$, and gives how long it was, or 0.
static size_t put_escape(struct rust_parser *parser, const char *at) {
    static const char *const escapes[][2] = {{"..", "::"},  {"$SP$", "@"}, {"$BP$", "*"},
                                             {"$RF$", "&"}, {"$LT$", "<"}, {"$GT$", ">"},
                                             {"$LP$", "("}, {"$RP$", ")"}, {"$C$", ","}};
    for (size_t i = 0; i < COUNT_OF(escapes); i++) {
        if (strncmp(at, escapes[i][0], strlen(escapes[i][0])) == 0) {
            put(parser, escapes[i][1]);
            return strlen(escapes[i][0]);
        }
    }
    char *end;
    unsigned long code = strncmp(at, "$u", 2) == 0 ? strtoul(at + 2, &end, 16) : 0;
    if (code < ' ' || code > '~' || *end != '$')
        return 0;
    put(parser, (char[]){(char)code, '\0'});
    return (size_t)(end + 1 - at);
}

// Only the hash at its end tells it from a C++ name.
static void legacy_path(struct rust_parser *parser) {
    while (!parser->failed) {
        struct rust_word word = counted_word(parser, false);
        if (*parser->at == 'E') {
            parser->failed |= word.length != HASH_LENGTH || *word.text != 'h' || !parser->length ||
                              strspn(word.text + 1, "0123456789abcdef") != HASH_LENGTH - 1 ||
                              (parser->at[1] && parser->at[1] != '.');
            return;
        }
        put(parser, parser->length ? "::" : "");
        for (size_t i = strncmp(word.text, "_$", 2) == 0, taken; i < word.length; i += taken ?: 1)
            if (!(taken = put_escape(parser, word.text + i)))
                put_word(parser, (struct rust_word){word.text + i, 1});
    }
}

char *rust_demangle(const char *symbol) {
    bool legacy = strncmp(symbol, "_ZN", 3) == 0 && strstr(symbol, "17h");
    if (!legacy && strncmp(symbol, "_R", 2) != 0)
        return NULL;
    struct rust_parser parser = {.start = symbol + 2, .at = symbol + 2 + legacy};
    if (legacy)
        legacy_path(&parser);
    else
        apply(&parser, value_path);
    return parser.failed || !parser.length ? NULL : string_copy(parser.name);
}
// NOLINTEND(misc-no-recursion)
