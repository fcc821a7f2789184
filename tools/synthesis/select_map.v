// A Yosys technology map: a choice among four or more words is made of select4 cells. All else is
// mapped to plain LUTs, which is far smaller than letting the mapper widen them where it likes.
(* techmap_celltype = "$bmux" *)
module select_by_fours (A, S, Y);
  parameter WIDTH = 1, S_WIDTH = 1;
  parameter [(WIDTH<<S_WIDTH)-1:0] _TECHMAP_CONSTMSK_A_ = 0;
  input [(WIDTH<<S_WIDTH)-1:0] A;
  input [S_WIDTH-1:0] S;
  output [WIDTH-1:0] Y;

  wire _TECHMAP_FAIL_ = S_WIDTH < 2 || (WIDTH << S_WIDTH) < 16;

  localparam Groups = S_WIDTH < 2 ? 0 : 1 << (S_WIDTH - 2);
  wire [Groups*WIDTH-1:0] chosen;

  genvar group, i;
  for (group = 0; group < Groups; group = group + 1) begin : g_group
    for (i = 0; i < WIDTH; i = i + 1) begin : g_bit
      localparam At = 4 * group * WIDTH + i;
      wire a = A[At], b = A[At+WIDTH], c = A[At+2*WIDTH], d = A[At+3*WIDTH];
      if (_TECHMAP_CONSTMSK_A_[At] || _TECHMAP_CONSTMSK_A_[At+WIDTH] ||
          _TECHMAP_CONSTMSK_A_[At+2*WIDTH] || _TECHMAP_CONSTMSK_A_[At+3*WIDTH]) begin : g_gates
        assign chosen[group*WIDTH+i] = S[1] ? (S[0] ? d : c) : (S[0] ? b : a);
      end else begin : g_cell
        select4 u_select (.A(a), .B(b), .C(c), .D(d), .S0(S[0]), .S1(S[1]),
                          .Y(chosen[group*WIDTH+i]));
      end
    end
  end

  if (S_WIDTH > 2) begin : g_more
    \$bmux #(.WIDTH(WIDTH), .S_WIDTH(S_WIDTH - 2)) u_rest (.A(chosen), .S(S[S_WIDTH-1:2]), .Y(Y));
  end else begin : g_done
    assign Y = chosen;
  end
endmodule
