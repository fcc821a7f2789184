# The front ends. CONTRIBUTING.md says which files each has.
ibscope_front_end(infiniband RTL ib)
ibscope_front_end(ualink RTL upli)
ibscope_front_end(ethernet RTL eth)
ibscope_front_end(probe)
ibscope_front_end(toy TEST_ROOT tests/toy)
