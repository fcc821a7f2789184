// Builds records, four granules a cycle: a header, then the body from an ingress buffer.
module copier
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  logic  valid_i,
    input  copy_t copy_i,
    output logic  ready_o,

    output logic      [             Directions-1:0] read_o,
    output logic      [$clog2(IngressGranules)-1:0] read_address_o,
    input  row_t                                    read_banks_i  [Directions],
    output granules_t                               free_o        [Directions],

    output logic [2:0] count_o,
    output row_t       row_o,
    output logic       idle_o
);
  typedef logic [$clog2(IngressGranules)-1:0] address_t;

  address_t [Directions-1:0] body_q;  // Where each direction's oldest body starts
  granules_t done_q, left;
  logic dir, finishes;

  assign dir = copy_i.header.dir;
  assign left = copy_i.body_granules + 1'b1 - done_q;
  assign finishes = !copy_i.write || left <= granules_t'(Banks);
  assign ready_o = !valid_i || finishes;

  // The first read starts a granule early, and the header takes that place.
  assign read_address_o = body_q[dir] + address_t'(done_q) - 1'b1;
  assign read_o = valid_i && copy_i.write ? Directions'(1) << dir : '0;

  logic [2:0] count_q;
  logic [1:0] rotation_q;
  logic dir_q, first_q, has_own_body_q;
  record_header_t header_q;
  granule_t own_body_q;

  function automatic row_t assemble();
    row_t row;
    logic [1:0] bank;
    for (int i = 0; i < Banks; i++) begin
      bank   = 2'(i) + rotation_q;
      row[i] = read_banks_i[dir_q][bank];
    end
    if (first_q) row[0] = header_q;
    if (has_own_body_q) row[1] = own_body_q;
    return row;
  endfunction

  assign idle_o = !valid_i && count_q == '0;

  always_ff @(posedge clk_i) begin
    if (count_q != '0) row_o <= assemble();
    count_o <= count_q;

    count_q <= '0;
    for (int i = 0; i < Directions; i++) free_o[i] <= '0;
    if (valid_i) begin
      if (copy_i.write) count_q <= finishes ? 3'(left) : 3'(Banks);
      rotation_q <= read_address_o[1:0];
      dir_q <= dir;
      first_q <= done_q == '0;
      header_q <= copy_i.header;
      has_own_body_q <= copy_i.has_own_body;
      own_body_q <= copy_i.own_body;
      done_q <= finishes ? '0 : done_q + granules_t'(Banks);
      if (finishes) begin
        body_q[dir] <= body_q[dir] + address_t'(copy_i.free_granules);
        free_o[dir] <= copy_i.free_granules;
      end
    end

    if (rst_i) begin
      body_q  <= '0;
      done_q  <= '0;
      count_q <= '0;
      count_o <= '0;
    end
  end
endmodule
