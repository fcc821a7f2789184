// Finishes the extractors' numbers with what only the event logic knows. A field may be present
// only if some expression matches, or lie at one of several places, as the fields of a MAD's
// attribute do. Each place has an extractor, and the first of them gets the number of whichever is
// present. There is no register in this module.
module field_select
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
(
    input logic     enable_i,  // Without it, fields_o is undefined
    input sources_t sources_i,

    input kind_e                 kind_i,
    input logic [Extractors-1:0] hits_i,  // Of the extractors' comparators
    input logic [MaxEvents-1:0]  matches_i,
    input words_t                numbers_i,

    output fields_t fields_o
);
  localparam int unsigned MostFallbacks = 2;

  always_comb begin
    fields_t own;
    logic matched;
    {own, matched, fields_o} = 'x;
    if (enable_i) begin
      own.numbers = numbers_i;
      for (int i = 0; i < Extractors; i++) begin
        matched = matches_i[sources_i[i].event_number];
        unique case (sources_i[i].source)
          NumberSourceWord: own.present[i] = is_packet(kind_i) && hits_i[i];
          NumberSourceDir: own.present[i] = has_direction(kind_i);
          default: own.present[i] = 1'b1;
        endcase
        if (sources_i[i].guarded && !matched) own.present[i] = 1'b0;
        if (sources_i[i].source == NumberSourceFlag && !matched) own.numbers[i] = '0;
      end

      fields_o = own;
      for (int i = 0; i < Extractors; i++) begin
        for (int next = 1; next <= MostFallbacks && i + next < Extractors; next++) begin
          if (!fields_o.present[i] && 32'(sources_i[i].fallbacks) >= next) begin
            fields_o.present[i] = own.present[i+next];
            fields_o.numbers[i] = own.numbers[i+next];
          end
        end
      end
    end
  end
endmodule
