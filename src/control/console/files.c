#include "control/console/files.h"

#include "control/web/http.h"

#include <glib.h>

/* It is read from its package, so that the package's updates take effect. */
#define PLOTTER "/usr/share/javascript/dygraphs/dygraph.min.js"

static void answer(struct evhttp_request *request, const char *path, const void *bytes, size_t size)
{
	const char *type = g_str_has_suffix(path, ".js")    ? "text/javascript; charset=utf-8"
			   : g_str_has_suffix(path, ".css") ? "text/css; charset=utf-8"
			   : g_str_has_suffix(path, ".svg") ? "image/svg+xml"
							    : "text/html; charset=utf-8";

	tp_http_answer(
		request,
		(struct tp_http_reply){
			HTTP_OK, type, bytes, size,
			"script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'"});
}

bool tp_console_serve_file(struct evhttp_request *request, const char *path)
{
	const struct tp_embedded_file *file = tp_embedded_files;
	g_autofree char *plotter = NULL;
	size_t size;

	if (strcmp(path, "/dygraph.js") == 0 &&
	    g_file_get_contents(PLOTTER, &plotter, &size, NULL)) {
		answer(request, path, plotter, size);
		return true;
	}
	while (file->path && strcmp(file->path, strcmp(path, "/") == 0 ? "/index.html" : path) != 0)
		file++;
	if (file->path)
		answer(request, file->path, file->bytes, file->size);
	return file->path != NULL;
}
