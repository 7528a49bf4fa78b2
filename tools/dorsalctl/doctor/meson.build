dorsalctl_sources += files(
  'data_directory.c',
  'devices.c',
  'doctor_command.c',
  'drivers.c',
  'examination.c',
  'host.c',
  'limits.c',
  'placement.c',
)
