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

    output logic                                    read_o,
    output logic      [                  Banks-1:0] blank_o       [Directions],
    output logic      [$clog2(IngressGranules)-1:0] read_address_o,
    input  row_t                                    read_banks_i  [Directions],
    output granules_t                               free_o        [Directions],

    output logic [2:0] count_o,
    output row_t       row_o,    // Granule n of the run is at index n % Banks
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
  assign read_o = valid_i;

  // Only one source of each bank is not blank, so an OR chooses. A header and a body of the order's
  // own are neighbours: one is for an even bank, and one for an odd.
  logic [Banks-1:0] own, own_q;
  granule_t [1:0] own_granules_q;

  always_comb begin
    own = '0;
    own[before_body_q[dir][1:0]] = !begun_q;
    own[2'(before_body_q[dir][1:0]+1'b1)] = copy_i.has_own_body;
    for (int i = 0; i < Directions; i++) blank_o[i] = !valid_i ? '0 : dir == 1'(i) ? own : '1;
  end

  logic [2:0] reading_count_q;
  logic [1:0] written_q, reading_rotation_q, rotation_q;
  row_t banks_q;

  assign idle_o = !valid_i && reading_count_q == '0;
  always_comb for (int i = 0; i < Banks; i++) row_o[i] = banks_q[2'(2'(i)+rotation_q)];

  always_ff @(posedge clk_i) begin
    if (reading_count_q != '0) begin
      for (int i = 0; i < Banks; i++) begin
        banks_q[i] <= read_banks_i[0][i] | read_banks_i[1][i] |
            (own_q[i] ? own_granules_q[i%2] : '0);
      end
    end
    rotation_q <= reading_rotation_q;
    count_o <= reading_count_q;

    reading_count_q <= '0;
    for (int i = 0; i < Directions; i++) free_o[i] <= '0;
    if (valid_i) begin
      reading_count_q <= ready_o ? 3'(left) : 3'(Banks);
      reading_rotation_q <= read_address_o[1:0] - written_q;
      own_q <= own;
      own_granules_q <= before_body_q[dir][0] ? {copy_i.header, copy_i.own_body} :
          {copy_i.own_body, copy_i.header};
      cursor_q <= read_address_o + address_t'(Banks);
      left_q <= left - granules_t'(Banks);
      begun_q <= !ready_o;
      if (ready_o) begin
        before_body_q[dir] <= before_body_q[dir] + address_t'(copy_i.free_granules);
        free_o[dir] <= copy_i.free_granules;
        written_q <= written_q + left[1:0];
      end
    end

    ready_o <= ready_o ? !next_is_long_i : left <= granules_t'(2 * Banks);

    if (rst_i) begin
      ready_o <= 1'b1;
      before_body_q <= '1;
      begun_q <= 1'b0;
      {reading_count_q, count_o, written_q} <= '0;
    end
  end
endmodule
