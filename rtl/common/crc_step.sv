// Checks the CRC of a message that arrives in beats of Bytes bytes, first byte lowest.
//
// The CRC is of the usual reflected kind, like zlib's: the register starts as all ones, and the
// result is sent inverted. Each bit of the register is updated by one XOR tree.
//
// The message ends with its own CRC, and its last beat is padded with zeros. What a good message
// leaves in the register, the residue, then depends only on the amount of padding. So the check is
// one comparison with a small table, wherever in a beat the message ends.
module crc_step #(
    parameter int unsigned Width = 32,
    parameter logic [Width-1:0] Polynomial = '1,  // Reflected: 32'hEDB88320 for CRC-32
    parameter int unsigned Bytes = 16
) (
    input logic clk_i,

    input logic                     valid_i,
    input logic                     first_i,  // This beat starts a message
    input logic [      8*Bytes-1:0] data_i,
    input logic [$clog2(Bytes)-1:0] count_i,  // The message's bytes in its last beat, perhaps 0

    output logic good_o  // From the cycle after the last beat until the next beat
);
  localparam int unsigned Bits = 8 * Bytes;
  typedef logic [Width-1:0] crc_t;
  typedef logic [Width-1:0][Bits-1:0] matrix_t;
  typedef crc_t [Bytes-1:0] residues_t;

  // These three functions run only at elaboration.
  /* verilator coverage_off */
  function automatic crc_t shift(input crc_t crc);
    return (crc >> 1) ^ (crc[0] ? Polynomial : '0);
  endfunction

  // Row n says which input bits reach bit n of the register.
  function automatic matrix_t make_matrix();
    matrix_t matrix;
    crc_t effect;
    effect = Polynomial;
    for (int column = Bits - 1; column >= 0; column--) begin
      for (int row = 0; row < Width; row++) matrix[row][column] = effect[row];
      effect = shift(effect);
    end
    return matrix;
  endfunction

  // A CRC is sent inverted, so it leaves all ones to be shifted through, and then the padding.
  function automatic residues_t make_residues();
    residues_t residues;
    crc_t crc;
    crc = '1;
    for (int i = 0; i < Width; i++) crc = shift(crc);
    for (int count = Bytes - 1; count >= 0; count--) begin
      for (int i = 0; i < 8; i++) crc = shift(crc);
      residues[count] = crc;
    end
    return residues;
  endfunction
  /* verilator coverage_on */

  localparam matrix_t Matrix = make_matrix();
  localparam residues_t Residues = make_residues();

  crc_t crc_q;
  crc_t residue_q;  // What crc_q should be, if the latest beat was the last

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      logic [Bits-1:0] mixed;
      mixed = data_i;
      mixed[Width-1:0] ^= first_i ? '1 : crc_q;
      for (int row = 0; row < Width; row++) crc_q[row] <= ^(mixed & Matrix[row]);
      residue_q <= Residues[count_i];
    end
  end
  assign good_o = crc_q == residue_q;
endmodule
