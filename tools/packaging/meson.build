prefix = get_option('prefix')
directories = {
  'bindir': prefix / get_option('bindir'),
  'datadir': prefix / get_option('datadir'),
  'sysconfdir': prefix / get_option('sysconfdir'),
}

configure_file(
  input: 'dorsal.service.in',
  output: 'dorsal.service',
  configuration: directories,
  install_dir: 'lib/systemd/system',
)
install_data('dorsal.sysusers', rename: 'dorsal.conf', install_dir: 'lib/sysusers.d')
install_data('af-xdp.conf', 'mlx5.conf', install_dir: get_option('datadir') / 'dorsal')
meson.add_install_script(
  'install-configuration',
  directories['sysconfdir'] / 'dorsal',
  files('dorsald.env', 'hbase-site.xml'),
)
install_subdir(
  meson.project_source_root() / 'docs',
  strip_directory: true,
  install_dir: get_option('datadir') / 'doc/dorsal',
)

manual_pages = []
# Making a page runs its program, which a sanitizer's build is not for.
if get_option('b_sanitize') == 'none'
  epilogue = configure_file(
    input: 'manual-epilogue.man.in',
    output: 'manual-epilogue.man',
    configuration: directories,
  )
  manual_page = find_program('manual-page')
  foreach page : [
    [dorsald, '8', 'an HBase RegionServer on DPDK'],
    [dorsalctl, '1', 'read, write and administer Dorsal or HBase'],
    [dorsal_bench, '1', 'put load on an HBase server and check every reply'],
  ]
    manual_pages += custom_target(
      output: page[0].name() + '.' + page[1],
      command: [manual_page, page[0], page[1], meson.project_version(), page[2], epilogue],
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man' + page[1],
    )
  endforeach
endif

alias_target('packaged', dorsald, dorsalctl, dorsal_bench, libdorsal, manual_pages)
