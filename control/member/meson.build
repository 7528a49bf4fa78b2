member_sources = files('../single_node.c')
