/* Least squares by Householder QR, in a worker that speaks the protocol with no library. */

#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The matrix by rows, each followed by its target. */
static double *cells;
static size_t rows, columns;
#define AT(row, column) cells[(row) * (columns + 1) + (column)]

static void die(const char *what) {
    perror(what);
    exit(1);
}

static void read_system(FILE *file) {
    size_t count = 0, room = 0;
    rows = 0;
    for (double value; fscanf(file, "%lf", &value) == 1; rows += fgetc(file) == '\n') {
        if (count == room && !(cells = realloc(cells, (room = 2 * room + 1024) * sizeof *cells)))
            die("realloc");
        cells[count++] = value;
    }
    columns = rows ? count / rows - 1 : 0;
}

/* Leaves the coefficients at the top of the targets' column. Fails unless the rank is full. */
static int solve(void) {
    for (size_t k = 0; k < columns; k++) {
        double squared = 0;
        for (size_t i = k; i < rows; i++) squared += AT(i, k) * AT(i, k);
        if (squared == 0) return 0;
        /* This sign keeps the subtraction from cancelling. */
        double diagonal = -copysign(sqrt(squared), AT(k, k));
        AT(k, k) -= diagonal;
        for (size_t j = k + 1; j <= columns; j++) {
            double along = 0;
            for (size_t i = k; i < rows; i++) along += AT(i, k) * AT(i, j);
            along /= diagonal * AT(k, k);
            for (size_t i = k; i < rows; i++) AT(i, j) += along * AT(i, k);
        }
        AT(k, k) = diagonal;
    }
    for (size_t k = columns; k-- > 0;) {
        for (size_t j = k + 1; j < columns; j++) AT(k, columns) -= AT(k, j) * AT(j, columns);
        AT(k, columns) /= AT(k, k);
    }
    return 1;
}

static void write_result(FILE *file) {
    fputs("{\"schema_version\":1,\"files\":[],\"data\":{\"coefficients\":[", file);
    for (size_t k = 0; k < columns; k++) fprintf(file, "%s%.17g", k ? "," : "", AT(k, columns));
    fputs("]}}\n", file);
}

/* A string of the request, good until the next call. Requests are canonical JSON, with no spaces,
 * and no parameter of this benchmark shares a name with a field. So a search is enough. */
static char *field(const char *request, const char *name) {
    static char text[4096];
    int skipped = snprintf(text, sizeof text, "\"%s\":\"", name);
    const char *at = strstr(request, text);
    size_t length = 0;
    for (at = at ? at + skipped : "\""; *at != '"' && length < sizeof text - 1; at++)
        text[length++] = *at == '\\' ? *++at : *at;
    text[length] = 0;
    return text;
}

static void with_file(const char *folder, const char *name, const char *mode, void use(FILE *)) {
    char path[8192];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, mode);
    if (!file) die(path);
    use(file);
    if (fclose(file)) die(path);
}

static FILE *protocol(const char *variable, const char *mode) {
    FILE *stream = getenv(variable) ? fdopen(atoi(getenv(variable)), mode) : NULL;
    if (!stream) die(variable);
    return stream;
}

int main(void) {
    FILE *requests = protocol("METEWAND_PROTOCOL_READ_FD", "r");
    FILE *replies = protocol("METEWAND_PROTOCOL_WRITE_FD", "w");
    char *request = NULL, method[16] = "";
    size_t room = 0;
    while (strcmp(method, "shutdown") && getline(&request, &room, requests) > 0) {
        snprintf(method, sizeof method, "%.15s", field(request, "method"));
        fprintf(replies, "{\"id\":\"%s\",", field(request, "id"));
        if (!strcmp(method, "hello")) {
            fprintf(replies, "\"worker_id\":\"%s\",", field(request, "worker_id"));
            fputs("\"ok\":true,\"protocol\":1,\"sdk\":null,\"capabilities\":[\"one_shot\"]", replies);
        } else if (!strcmp(method, "prepare")) {
            with_file(field(request, "dataset_dir"), "system.txt", "r", read_system);
            fputs("\"ok\":true", replies);
        } else if (strcmp(method, "execute")) {
            /* `reset` and `shutdown`. The next `prepare` replaces all that there is to forget. */
            fputs("\"ok\":true", replies);
        } else if (solve()) {
            with_file(field(request, "result_dir"), "result.json", "w", write_result);
            fputs("\"ok\":true,\"result\":{\"manifest\":\"result.json\"},", replies);
            fputs("\"statistics\":{},\"implementation_time_ns\":null", replies);
        } else {
            fputs("\"ok\":false,\"error\":{\"code\":\"operation_failed\",", replies);
            fputs("\"message\":\"the columns are not independent\"}", replies);
        }
        fputs("}\n", replies);
        fflush(replies);
    }
}
