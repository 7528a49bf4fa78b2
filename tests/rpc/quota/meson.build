# The tests of rpc/quota.
