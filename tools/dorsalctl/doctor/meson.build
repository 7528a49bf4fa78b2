dorsalctl_sources += files(
  'data_directory.c',
  'devices.c',
  'disks.c',
  'doctor_command.c',
  'drivers.c',
  'examination.c',
  'host.c',
  'limits.c',
  'placement.c',
  'start_command.c',
)
