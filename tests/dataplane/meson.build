
# The Python tests of the EAL and the ports drive this.
executable(
  'nic_echo',
  'nic_echo.c',
  implicit_include_directories: false,
  dependencies: nic_dep,
)
