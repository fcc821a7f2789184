# The subnet manager gives a port another LID than the port had.
event portinfo_with_lid = portinfo.lid != 0
event by_lid = mad.mgmtclass == 0x01 and portinfo_with_lid
event by_path = mad.mgmtclass == 0x81 and portinfo_with_lid
event assigns = mad.method == 0x02
event reports = mad.method == 0x81 and mad.status & 0x7fff == 0

state watch {
  on by_lid and assigns and portinfo.lid != lrh.dlid -> trigger
  # A directed route names a port by the first seven hops of its path.
  on by_path and assigns and portinfo.lid != $lid[smpdirected.initialpath[1:7]] -> trigger
  on by_path and reports -> remember lid[smpdirected.initialpath[1:7]] = portinfo.lid
}
