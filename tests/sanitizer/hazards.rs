//! What the search for hazards proves from the code, the sanitizer sees when the code runs.

use crate::cases::plain;
use crate::prelude::*;

/// The hazard's id, the sanitizer's, and a shader with `EITHER(faulty, correct)` in it.
const CASES: [(&str, &str, &str); 10] = [
    (
        "never-written",
        "uninitialized",
        "uint best EITHER(,  = 999);\nfor (uint i = 0; i < 4 + P; i++) if (src[i] < best) best = src[i];\ndst[id] = 1;",
    ),
    (
        "never-written",
        "uninitialized",
        "void keep(EITHER(out, inout) uint best, uint own) {\nif (own < best) best = own;\n}
         main: uint best = 999; for (uint i = 0; i < 3; i++) keep(best, src[i]); dst[id] = 1;",
    ),
    ("index-range", "array-bounds", "uint t[4]; for (uint i = 0; i EITHER(<=, <) 4; i++)\nt[i] = src[i];\ndst[id] = t[P];"),
    ("index-range", "array-bounds", "shared uint t[32]; main: if (id < EITHER(33, 32))\nt[id] = 1;\nbarrier(); dst[id] = t[3];"),
    ("endless-loop", "endless-loop", "for (uint i = P; i < 4 + P; EITHER(, i++)) dst[id] += 1;"),
    ("endless-loop", "endless-loop", "for (EITHER(uint, int) i = 7; i >= 0; i--) dst[id] += 1;"),
    (
        "shared-race",
        "shared-race",
        "shared uint t[64]; main: t[id] = 0; barrier();\nt[id] = src[id]; EITHER(, barrier();)\ndst[id] = t[63 - id];",
    ),
    (
        "shared-race",
        "shared-race",
        "shared uint t[64]; main: t[id] = src[id]; barrier();
         for (uint s = 32; s > 0; s >>= 1) {\nif (id < s) t[id] += t[id + s]; EITHER(, barrier();)\n}\nif (id == 0) dst[0] = t[0];",
    ),
    ("missed-barrier", "missed-barrier", "if (id >= EITHER(48, 64)) return;\nbarrier(); dst[id] = 1;"),
    ("shift-range", "undefined-result", "uint bits = EITHER(32, 31);\ndst[id] = src[id] << bits;"),
];

#[test]
fn the_sanitizer_agrees_with_each_warning_and_with_each_silence() {
    let Some((sanitizing, setup)) = sanitizing("all").zip(machine::on_lavapipe("1.3")) else { return };
    for (twin, is_faulty) in [("-DEITHER(a,b)=a", true), ("-DEITHER(a,b)=b", false)] {
        let program =
            |text| Program::around("comp", glsl::compile("comp", &plain(text).text(), &["-g", twin])?, &[]);
        let Some(programs) = CASES.iter().map(|it| program(it.2)).collect::<Option<Vec<_>>>() else { return };
        let run = sanitizing.play(|| {
            let runner = Runner::new(&setup);
            programs.iter().for_each(|it| _ = runner.run(it, push(0)));
        });
        assert_eq!(sanitized_stages(&run), CASES.len() as u64);
        for ((hazard, seen, text), program) in CASES.iter().zip(&programs) {
            let warned =
                Game::user().write("a.spv", program.code()).spvguard("check a.spv --format json").ids();
            let expected = [hazard, seen].map(|id| Vec::from_iter(is_faulty.then_some(id.to_string())));
            let mut seen = run.ids(program.code());
            seen.dedup();
            assert_eq!([warned, seen], expected, "{text}");
        }
    }
}
