# The link trains again after it has carried data.
infiniband then ts1
