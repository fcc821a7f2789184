// The wires of axi_system's bus.
logic m_axi_arvalid, m_axi_arready, m_axi_rvalid, m_axi_rready, m_axi_rlast;
logic m_axi_awvalid, m_axi_awready, m_axi_wvalid, m_axi_wready, m_axi_bvalid, m_axi_bready;
logic [1:0] m_axi_arid, m_axi_rid, m_axi_rresp, m_axi_bresp;
logic [7:0] m_axi_arlen;
logic [31:0] m_axi_araddr, m_axi_rdata, m_axi_awaddr, m_axi_wdata;
