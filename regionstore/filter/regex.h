/* Java's regular expressions, run by PCRE2. They belong to a filter tree. */
#ifndef DORSAL_FILTER_REGEX_H
#define DORSAL_FILTER_REGEX_H

#include "regionstore/filter/parser.h"
#include "regionstore/filter/text.h"

#define REGEXES_MAX 1000

/* flags are those of java.util.regex.Pattern. NULL if it is refused. */
struct regex *regex_compile(struct filter_parser *parser, struct span pattern, uint32_t flags,
                            enum charset charset);

/* Whether it matches anywhere. At the match limit, it fails the tree. */
bool regex_finds(struct regex *regex, struct span bytes);

void regexes_release(struct filter_tree *tree);

#endif
