// A small AXI4 system with one fault. A master makes 200 reads with four IDs, and 40 writes. A
// slave answers the reads out of order within 400 ns, except for one that takes 2 us.
module axi_system (
    input  logic clk,
    input  logic rst_n,
    input  logic start,
    output logic done,

    output logic        m_axi_arvalid,
    output logic        m_axi_arready,
    output logic [ 1:0] m_axi_arid,
    output logic [31:0] m_axi_araddr,
    output logic [ 7:0] m_axi_arlen,
    output logic        m_axi_rvalid,
    output logic        m_axi_rready,
    output logic [ 1:0] m_axi_rid,
    output logic [31:0] m_axi_rdata,
    output logic [ 1:0] m_axi_rresp,
    output logic        m_axi_rlast,
    output logic        m_axi_awvalid,
    output logic        m_axi_awready,
    output logic [31:0] m_axi_awaddr,
    output logic        m_axi_wvalid,
    output logic        m_axi_wready,
    output logic [31:0] m_axi_wdata,
    output logic        m_axi_bvalid,
    output logic        m_axi_bready,
    output logic [ 1:0] m_axi_bresp
);
  localparam logic [7:0] Reads = 200;
  localparam logic [7:0] Writes = 40;
  localparam logic [7:0] LateRead = 137;

  logic [15:0] random;
  logic [7:0] reads;
  logic [7:0] writes;
  logic [3:0] open_ids;
  logic [1:0] next_id;  // The slave tries the IDs in turn
  logic [7:0] delay[4];  // Cycles until the slave has an ID's data
  logic [7:0] beats_left[4];
  logic [31:0] address[4];

  assign done = reads == Reads && writes == Writes && open_ids == 0;
  assign next_id = m_axi_rid + 1;
  assign m_axi_arready = random[2] | random[7];
  assign m_axi_rready = random[4] | random[9];
  assign m_axi_rresp = 0;
  assign m_axi_awready = m_axi_wvalid && random[5];
  assign m_axi_wready = m_axi_awready;
  assign m_axi_wvalid = m_axi_awvalid;
  assign m_axi_bready = 1;
  assign m_axi_bresp = 0;

  always_ff @(posedge clk) begin
    random <= {random[14:0], random[15] ^ random[13] ^ random[12] ^ random[10]};
    for (int id = 0; id < 4; id++) if (delay[id] != 0) delay[id] <= delay[id] - 1;

    if (m_axi_arvalid && m_axi_arready) begin
      m_axi_arvalid <= 0;
      reads <= reads + 1;
      open_ids[m_axi_arid] <= 1;
      delay[m_axi_arid] <= reads == LateRead ? 200 : {5'd0, random[10:8]};
      beats_left[m_axi_arid] <= m_axi_arlen;
      address[m_axi_arid] <= m_axi_araddr;
    end else if (!m_axi_arvalid && reads != Reads && !open_ids[random[1:0]]) begin
      m_axi_arvalid <= 1;
      m_axi_arid <= random[1:0];
      m_axi_araddr <= {16'h8000, 4'd0, reads, 4'd0};
      m_axi_arlen <= {7'd0, random[6]};
    end

    if (m_axi_rvalid) begin
      if (m_axi_rready) m_axi_rvalid <= 0;
      if (m_axi_rready && m_axi_rlast) open_ids[m_axi_rid] <= 0;
    end else if (open_ids[next_id] && delay[next_id] == 0) begin
      m_axi_rvalid <= 1;
      m_axi_rdata <= ~address[next_id];
      m_axi_rlast <= beats_left[next_id] == 0;
      beats_left[next_id] <= beats_left[next_id] - 1;
      address[next_id] <= address[next_id] + 4;
    end
    if (!m_axi_rvalid) m_axi_rid <= next_id;

    m_axi_bvalid <= m_axi_awvalid && m_axi_awready;
    if (m_axi_awready) m_axi_awvalid <= 0;
    if (m_axi_bvalid) writes <= writes + 1;
    if (!m_axi_awvalid && !m_axi_bvalid && writes != Writes && random[11:8] == 0) begin
      m_axi_awvalid <= 1;
      m_axi_awaddr <= {22'd4, writes, 2'd0};
      m_axi_wdata <= {random, 8'd0, writes};
    end

    if (!rst_n || !start) begin
      random <= 1;
      {reads, writes, open_ids, m_axi_rid} <= 0;
      {m_axi_arvalid, m_axi_rvalid, m_axi_awvalid, m_axi_bvalid} <= 0;
    end
  end
endmodule
