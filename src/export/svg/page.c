#include "export/svg.h"

#include "export/svg/parts.h"
#include "export/svg/words.h"

static const char style[] = {
#include "export/svg/style.css.inc"
};

static const char script[] = {
#include "export/svg/viewer.js.inc"
};

void svg_text(struct output *output, const char *bytes)
{
	g_autofree char *printable = text_printable(bytes);
	g_autofree char *escaped = g_markup_escape_text(printable, -1);

	output_text(output, escaped);
}

bool svg_write(const struct export_request *request, struct output *output, GError **error)
{
	OWNED(graph) *graph = graph_new(request, error);

	if (!graph)
		return false;

	OWNED(output) *picture = output_new_memory();
	unsigned height = svg_write_picture(graph, picture);
	g_autofree char *title = words_title(graph);

	output_printf(
		output,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\">\n<title>",
		PICTURE_WIDTH, height);
	svg_text(output, title);
	output_printf(output, "</title>\n<style><![CDATA[\n%s]]></style>\n", style);
	output_text(output, picture->buffer->str);
	svg_write_data(graph, output);
	output_printf(output, "<script><![CDATA[\n%s]]></script>\n</svg>\n", script);
	return true;
}
