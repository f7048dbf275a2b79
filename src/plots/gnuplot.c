#include "plots/gnuplot.h"

#include "base/launch.h"
#include "base/limit.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LONGEST_TIC = 49,     // bytes; gnuplot cuts the rest, even inside a character
    FEW_DESCRIPTORS = 32, // with more, they are not what gnuplot lacked
};

static const char *const endings[] = {
    [PLOT_SVG] = ".svg", [PLOT_PNG] = ".png", [PLOT_PDF] = ".pdf", [PLOT_TERMINAL] = ".txt"};

// The first lines of the two files beside a picture.
static const char script_heading[] = "# cachecheck: to draw this again, run gnuplot on it here.\n";
static const char data_heading[] = "# cachecheck: data for the gnuplot script of the same name.\n";

void plot_begin(struct plot *plot) {
    *plot = (struct plot){.width = 960, .height = 600, .terminal_lines = 24};
    plot->script = open_memstream(&plot->script_text, &plot->script_size);
    plot->data = open_memstream(&plot->data_text, &plot->data_size);
    if (!plot->script || !plot->data)
        memory_exhausted();
}

void plot_free(struct plot *plot) {
    fclose(plot->script);
    fclose(plot->data);
    free(plot->script_text);
    free(plot->data_text);
}

void plot_write_text(FILE *script, const char *before, const char *text, const char *after) {
    fputs(before, script);
    text_write_gnuplot(script, text);
    fputs(after, script);
}

// gnuplot's SVG driver escapes neither the > of "]]>" nor the & of "&#x". The second oversight
// serves to mend both. The caller frees the result.
static char *text_for(enum plot_format format, const char *text) {
    char *escaped = memory_new(strlen(text) + 1, sizeof "&#x26;"), *end = escaped;
    for (const char *at = text; *at; at++) {
        bool breaks_xml =
            strncmp(at, "&#x", 3) == 0 || (at - text >= 2 && strncmp(at - 2, "]]>", 3) == 0);
        if (format == PLOT_SVG && breaks_xml)
            end += sprintf(end, "&#x%02x;", *at);
        else
            *end++ = *at;
    }
    return escaped;
}

static void write_for(FILE *out, enum plot_format format, const char *before, const char *text) {
    char *escaped = text_for(format, text);
    fprintf(out, "%s%s", before, escaped);
    free(escaped);
}

static char *fit_tic(const char *text) {
    for (size_t width = LONGEST_TIC;; width--) {
        char *fitted = text_fit(text, width), *longest = text_for(PLOT_SVG, fitted);
        bool fits = strlen(longest) <= LONGEST_TIC || width == 0;
        free(longest);
        if (fits)
            return fitted;
        free(fitted);
    }
}

void plot_write_tic(FILE *script, const char *before, const char *text) {
    char *fitted = fit_tic(text), *format = memory_new(strlen(fitted) + 1, 2), *end = format;
    for (const char *at = fitted; *at; at++)
        if ((*end++ = *at) == '%')
            *end++ = '%';
    plot_write_text(script, before, format, "");
    free(format);
    free(fitted);
}

void plot_write_label(struct plot *plot, const char *text) {
    char *printable = text_printable(text);
    putc('"', plot->data);
    for (const char *at = printable; *at; at++) {
        if (*at == '\\')
            putc('\\', plot->data);
        putc(*at == '"' ? '\'' : *at, plot->data); // a column cannot hold its own quote
    }
    putc('"', plot->data);
    free(printable);
}

static void write_terminal(FILE *out, const struct plot *plot, enum plot_format format) {
    fputs("set encoding utf8\nset terminal ", out);
    if (format == PLOT_SVG)
        fprintf(out, "svg size %d,%d dynamic background 'white' font 'sans-serif,16'", plot->width,
                plot->height);
    else if (format == PLOT_PNG)
        fprintf(out, "pngcairo size %d,%d font 'sans,13'", plot->width, plot->height);
    else if (format == PLOT_PDF)
        fprintf(out, "pdfcairo size %gin,%gin font 'sans,18'", plot->width / 96.0,
                plot->height / 96.0);
    else
        fprintf(out, "dumb nofeed size 79,%d", plot->terminal_lines);
    fprintf(out, " noenhanced\non_terminal = %d\n", format == PLOT_TERMINAL);
}

// Runs gnuplot on three descriptors. Gives its wait status, or -1 with errno set. It has a process
// group of its own, since a Ctrl-C that lets us finish must not end it.
static int run_gnuplot(const int stdio[3]) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; fd++)
        posix_spawn_file_actions_adddup2(&actions, stdio[fd], fd);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    char *const argv[] = {"gnuplot", "--default-settings", NULL};
    pid_t pid;
    int status = -1, failure = posix_spawnp(&pid, argv[0], &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        errno = failure;
    else
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status;
}

bool gnuplot_is_installed(void) {
    char *path = launch_find_program("gnuplot");
    bool found = path;
    free(path);
    return found;
}

static char *read_all(int fd, size_t *size) {
    off_t length = lseek(fd, 0, SEEK_END);
    char *content = memory_new(length > 0 ? (size_t)length + 1 : 1, 1);
    ssize_t got = length > 0 ? pread(fd, content, (size_t)length, 0) : 0;
    if (size)
        *size = got > 0 ? (size_t)got : 0;
    return content;
}

static bool write_input(int fd, struct plot *plot, enum plot_format format) {
    int copy = dup(fd);
    FILE *out = copy < 0 ? NULL : fdopen(copy, "w");
    if (!out)
        return false;
    fflush(plot->script);
    fflush(plot->data);
    write_terminal(out, plot, format);
    write_for(out, format, "$data << END_OF_DATA\n", plot->data_text);
    write_for(out, format, "\nEND_OF_DATA\ndata = '$data'\n", plot->script_text);
    putc('\n', out);
    return fclose(out) == 0 && lseek(fd, 0, SEEK_SET) == 0;
}

static void describe_ending(int status, int messages, struct error *error) {
    char *text = read_all(messages, NULL);
    const char *caret = strstr(text, "^\n"), *said = caret ? caret + 2 : text;
    said += strspn(said, " \t\n");
    char *words = *said                 ? string_format("%.*s", (int)strcspn(said, "\n"), said)
                  : WIFSIGNALED(status) ? string_copy(strsignal(WTERMSIG(status)))
                                        : string_format("status %d", WEXITSTATUS(status));
    int likely = limit_of(RLIMIT_NOFILE) < FEW_DESCRIPTORS ? EMFILE : ENOMEM;
    error_format(error, "gnuplot failed: %s%s", words, limit_explain_as(likely, "").text);
    free(words);
    free(text);
}

static bool draw(struct plot *plot, enum plot_format format, const int stdio[3],
                 struct error *error) {
    if (!write_input(stdio[0], plot, format))
        return error_set_errno(error, "cannot give gnuplot its script");
    int status = run_gnuplot(stdio);
    if (status < 0 && errno == ENOENT)
        return error_set(error, "gnuplot is not installed, so nothing is drawn; on Debian and "
                                "Ubuntu, install gnuplot-nox");
    if (status < 0)
        return error_set_errno(error, "cannot run gnuplot");
    // Where SIGXFSZ is ignored, gnuplot does not notice.
    if ((uint64_t)lseek(stdio[1], 0, SEEK_END) >= limit_of(RLIMIT_FSIZE)) {
        errno = EFBIG;
        return error_set_errno(error, "gnuplot cannot write the picture");
    }
    if (status)
        describe_ending(status, stdio[2], error);
    return status == 0;
}

char *plot_render(struct plot *plot, enum plot_format format, size_t *size, struct error *error) {
    int stdio[3], count = 0;
    while (count < 3 && (stdio[count] = memfd_create("gnuplot", MFD_CLOEXEC)) >= 0)
        count++;
    bool drawn = count == 3 ? draw(plot, format, stdio, error)
                            : error_set_errno(error, "cannot run gnuplot");
    char *picture = drawn ? read_all(stdio[1], size) : NULL;
    while (count)
        close(stdio[--count]);
    return picture;
}

static bool find_format(const char *path, enum plot_format *format, struct error *error) {
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++) {
        if (strcasecmp(ending, endings[i]) == 0) {
            *format = (enum plot_format)i;
            return true;
        }
    }
    return error_set(error,
                     "cannot tell what kind of picture '%s' is; end its name in .svg, .png, "
                     ".pdf or .txt",
                     path);
}

// The caller frees it.
static char *neighbour_of(const char *path, const char *ending) {
    return string_format("%.*s%s", (int)(strrchr(path, '.') - path), path, ending);
}

// The user named only the picture, and may have an input of their own called NAME.dat.
static bool check_neighbour(const char *picture, const char *ending, const char *heading,
                            struct error *error) {
    char *path = neighbour_of(picture, ending), first[128] = "";
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool foreign = file >= 0 && read(file, first, strlen(heading)) && strcmp(first, heading) != 0;
    if (file >= 0)
        close(file);
    bool usable = foreign ? error_set(error,
                                      "%s would replace %s, which cachecheck did not write; give "
                                      "the picture another name",
                                      picture, path)
                          : output_check(path, error);
    free(path);
    return usable;
}

bool plot_check(const char *path, struct error *error) {
    enum plot_format format;
    return find_format(path, &format, error) && output_check(path, error) &&
           check_neighbour(path, ".gp", script_heading, error) &&
           check_neighbour(path, ".dat", data_heading, error);
}

// With "./" before it, a name that starts with < or | is not taken for a command.
static void write_neighbour(FILE *out, const char *before, const char *path) {
    fprintf(out, "%s'./'.", before);
    text_write_gnuplot(out, basename(path));
    putc('\n', out);
}

static bool save_script(struct plot *plot, enum plot_format format, const char *script,
                        const char *data, const char *picture, struct error *error) {
    struct output output;
    if (!output_open(&output, script, error))
        return false;
    fputs(script_heading, output.file);
    write_terminal(output.file, plot, format);
    write_neighbour(output.file, "set output ", picture);
    write_neighbour(output.file, "data = ", data);
    write_for(output.file, format, "\n", plot->script_text);
    return output_close(&output, error);
}

static bool save_picture(struct plot *plot, enum plot_format format, const char *path,
                         struct error *error) {
    size_t size;
    char *picture = plot_render(plot, format, &size, error);
    bool saved = picture && output_save(path, picture, size, error);
    free(picture);
    return saved;
}

bool plot_save(struct plot *plot, const char *path, struct error *error) {
    enum plot_format format;
    if (!find_format(path, &format, error))
        return false;
    fflush(plot->script);
    fflush(plot->data);
    char *script = neighbour_of(path, ".gp"), *data = neighbour_of(path, ".dat");
    char *rows = text_for(format, plot->data_text);
    char *content = string_format("%s%s", data_heading, rows);
    free(rows);
    bool saved = output_save(data, content, strlen(content), error) &&
                 save_script(plot, format, script, data, path, error) &&
                 (save_picture(plot, format, path, error) ||
                  error_prefix(error, "wrote %s and %s, but not the picture", script, data));
    free(content);
    free(script);
    free(data);
    return saved;
}
