// Builds records, four granules a cycle: a header, then the body from an ingress buffer.
module copier
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  logic  next_is_long_i,  // The order that comes with ready_o does not fit one row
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

  // The first read starts a granule before a direction's oldest body. The header takes that place.
  address_t [Directions-1:0] before_body_q;
  address_t cursor_q;
  granules_t left_q, left;
  logic dir, begun_q;

  assign dir = copy_i.header.dir;
  assign left = begun_q ? left_q : copy_i.granules;
  assign read_address_o = begun_q ? cursor_q : before_body_q[dir];
  assign read_o = valid_i ? Directions'(1) << dir : '0;

  // How to make a row of the banks. It waits two cycles for them.
  typedef struct packed {
    logic [1:0] rotation;
    logic first;
    logic has_own_body;
    record_header_t header;
    granule_t own_body;
  } recipe_t;

  recipe_t reading_q, fetched_q;
  logic [2:0] reading_count_q, fetched_count_q;
  logic dir_q;
  row_t banks_q;

  assign idle_o = !valid_i && reading_count_q == '0 && fetched_count_q == '0;

  always_ff @(posedge clk_i) begin
    if (fetched_count_q != '0) begin
      for (int i = 0; i < Banks; i++) row_o[i] <= banks_q[2'(2'(i)+fetched_q.rotation)];
      if (fetched_q.first) row_o[0] <= fetched_q.header;
      if (fetched_q.has_own_body) row_o[1] <= fetched_q.own_body;
    end
    if (reading_count_q != '0) begin
      banks_q   <= read_banks_i[dir_q];
      fetched_q <= reading_q;
    end
    count_o <= fetched_count_q;
    fetched_count_q <= reading_count_q;

    reading_count_q <= '0;
    for (int i = 0; i < Directions; i++) free_o[i] <= '0;
    if (valid_i) begin
      reading_count_q <= ready_o ? 3'(left) : 3'(Banks);
      reading_q <= '{rotation: read_address_o[1:0], first: !begun_q,
                     has_own_body: copy_i.has_own_body, header: copy_i.header,
                     own_body: copy_i.own_body};
      dir_q <= dir;
      cursor_q <= read_address_o + address_t'(Banks);
      left_q <= left - granules_t'(Banks);
      begun_q <= !ready_o;
      if (ready_o) begin
        before_body_q[dir] <= before_body_q[dir] + address_t'(copy_i.free_granules);
        free_o[dir] <= copy_i.free_granules;
      end
    end

    ready_o <= ready_o ? !next_is_long_i : left <= granules_t'(2 * Banks);

    if (rst_i) begin
      ready_o <= 1'b1;
      before_body_q <= '1;
      begun_q <= 1'b0;
      {reading_count_q, fetched_count_q, count_o} <= '0;
    end
  end
endmodule
