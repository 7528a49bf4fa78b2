/*
 * Hadoop's configuration format, as in hbase-site.xml:
 *
 *   <configuration>
 *     <property><name>KEY</name><value>VALUE</value><final>true</final></property>
 *     <property name="KEY" value="VALUE"/>
 *   </configuration>
 */
#ifndef DORSAL_SITE_FILE_H
#define DORSAL_SITE_FILE_H

#include "base/arena.h"
#include "base/error.h"

struct site_property {
    const char *key;
    const char *value;
    bool is_final; /* Later properties in the file do not override it. */
};

/*
 * Visits the properties that have a value, in order. Their text is UTF-8, has no
 * white space at either end, and lives in the arena. path is only for messages.
 */
bool site_file_parse(struct span content, const char *path, struct arena *arena,
                     void (*visit)(void *context, struct site_property property), void *context,
                     struct error *error);

/* The text without the white space around it, in the arena. */
const char *site_text_trim(struct span text, struct arena *arena);

#endif
