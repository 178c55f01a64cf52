//! What each rewrite does to a shader that runs.

use spvguard_calls::rewrites::Rewrite;
use spvguard_tests::assembly::compute;

use crate::cases::{self, Case, plain};
use crate::prelude::*;

const PIXELS: usize = 256;

/// Gives the words that it wrote too.
fn play(game: &Game, words: &str, program: &Program, value: u32) -> Option<(Run, Vec<u32>)> {
    // Later groups meet what earlier ones have left in shared memory.
    let data = Data { calls: if program.stages.len() == 1 { 32 } else { 1 }, ..push(value) };
    let (setup, file) = (machine::on_lavapipe(words)?, game.path("results"));
    let run =
        game.play(|| fs::write(&file, spirv::bytes(&Runner::new(&setup).run(program, data).words)).unwrap());
    Some((run, spirv::words(&fs::read(file).unwrap())))
}

fn rewriting(list: &str) -> Option<Game> {
    Some(sanitizing("off")?.set("SPVGUARD_REWRITE", list))
}

/// Of the faulty run, without the rewrite and with it.
fn before_and_after(rewrite: &str, case: Case) -> Option<[Vec<u32>; 2]> {
    let (program, words) = (case.program()?, format!("1.3 {}", case.needs));
    let list = format!("{rewrite}:{}", hash(program.code()));
    let [before, after] = ["off", &list].map(|it| play(&rewriting(it)?, &words, &program, 1));
    let (run, after) = after?;
    assert_eq!(
        run.summary()["rewriting"],
        json!({"rewrites": list, "rewritten": 1, "not_rewritten": {}}),
        "{}",
        run.stderr()
    );
    Some([before?.1, after])
}

#[track_caller]
fn assert_word(rewrite: &str, case: Case, at: usize, expected: u32) {
    let Some([before, after]) = before_and_after(rewrite, case) else { return };
    assert!(
        before[at] != expected && after[at] == expected,
        "{rewrite}: {:x}, then {:x}",
        before[at],
        after[at]
    );
}

#[test]
fn zero_init() {
    let local = "uint kept(bool writes) { uint x[4]; if (writes) x[P] = 7; return x[src[1]]; } main: for (uint i = 0; i <= P; i++) dst[id] = kept(i == 0);";
    assert_word("zero-init", plain(local), 0, 0);
    let shared = "shared uint table[100][3]; shared uint one; main: dst[id] = table[id + 36][2] + one + 1; barrier(); table[id + 36][2] = one = 7;";
    let Some([before, after]) = before_and_after("zero-init", plain(shared)) else { return };
    assert!(before[..64] != [1; 64] && after[..64] == [1; 64]);
}

#[test]
fn clamp_indexes() {
    assert_word("clamp-indexes", plain("dst[id] = 9; dst[id] = constants[7 + P].y;"), 0, 1);
}

#[test]
fn bound_loops() {
    let (Some(game), Some(program)) = (
        rewriting("bound-loops"),
        plain("uint n = 0; while (n < 5000 * P) n += src[1]; dst[id] = n;").program(),
    ) else {
        return;
    };
    let turns = |game: Game| play(&game, "1.3", &program, 1).unwrap().1[0];
    assert_eq!([turns(game.clone()), turns(game.set("SPVGUARD_LOOP_BUDGET", "100"))], [5000, 101]);
}

#[test]
fn finite_outputs() {
    assert_word(
        "finite-outputs",
        plain("layout(binding = 1) buffer F { float floats[]; }; main: floats[id] = 1 / float(P - 1);"),
        0,
        0,
    );
    assert_word(
        "finite-outputs",
        plain("color = vec4(1 / float(P - 1), 1, 0, 1);").in_stage("frag"),
        PIXELS,
        0,
    );
}

#[test]
fn precise() {
    assert_word("precise", plain("float big = 1e10 * P; dst[id] = uint(big + float(src[3]) - big);"), 0, 0);
}

#[test]
fn driver_workarounds() {
    let (user, Some(program)) =
        (Game::user(), plain("dst[id] = packUnorm4x8(vec4(src[id]) / 64);").program())
    else {
        return;
    };
    user.write("in.spv", program.code());
    user.spvguard("rewrite in.spv --with driver-workarounds --out same.spv").expect(0, &["as it was"]);
    user.spvguard("rewrite in.spv --with driver-workarounds --device mali-g710 --out other.spv")
        .expect(0, &[]);
    let other = Program::around("comp", fs::read(user.path("other.spv")).unwrap(), &[]).unwrap();
    let [before, after] = [&program, &other].map(|it| play(&Game::new(), "1.3", it, 0).map(|it| it.1));
    assert!(other.code() != program.code() && before == after);
}

#[test]
fn tint() {
    let Some([_, after]) = before_and_after("tint", plain("color = vec4(0, 1, 0, 0);").in_stage("frag"))
    else {
        return;
    };
    assert_eq!(after[PIXELS..][..4], [1f32, 0.0, 1.0, 1.0].map(f32::to_bits));
}

#[test]
fn hide_in_each_stage() {
    let rays = cases::STAGES.iter().find(|it| it.stage == "rgen").unwrap();
    let geometry = "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out; main: for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; EmitVertex(); }";
    let patches = "layout(triangles) in; main: gl_Position = gl_in[int(gl_TessCoord.y + 2 * gl_TessCoord.z)].gl_Position;";
    let pipelines = [
        (plain("dst[id] = 1;"), ""),
        (*rays, rays.needs),
        (plain(geometry).in_stage("geom"), "geometryShader"),
        (plain(patches).in_stage("tese"), "tessellationShader"),
        (plain("EmitMeshTasksEXT(1, 1, 1);").in_stage("task"), "VK_EXT_mesh_shader taskShader meshShader"),
    ];
    for (case, needs) in pipelines {
        let (Some((game, program)), words) = (rewriting("off").zip(case.program()), format!("1.3 {needs}"))
        else {
            return;
        };
        let Some((_, shown)) = play(&game, &words, &program, 0) else { return };
        assert!(shown.iter().any(|it| *it != 0), "{}", case.stage);
        for (kind, code) in &program.stages {
            let game = sanitizing("on")
                .unwrap()
                .set("SPVGUARD_REWRITE", format!("hide:{}", hash(code)))
                .with_khronos_layer_below();
            let (run, hidden) = play(&game, &words, &program, 0).unwrap();
            assert!(hidden.iter().all(|it| *it == 0), "{kind:?}");
            assert_eq!(crate::routes::complaints(&run), [""; 0], "{kind:?}");
        }
    }
}

/// The sanitizer's checks go in after the rewrites, so it is their witness. It counts no store that a rewrite has added.
#[test]
fn the_rewrite_that_a_finding_names_cures_it() {
    let cured = ["uninitialized", "10149"];
    let all = [cases::UNINITIALIZED, cases::UNIFORMITY].concat();
    let is_local =
        |it: &&Case| it.expected.is_some_and(|it| it.0 != "uninitialized") || !it.source.contains("main:");
    for case in all.iter().filter(is_local).filter(|it| it.expected.is_some_and(|it| cured.contains(&it.0))) {
        let (Some(game), Some(program)) = (sanitizing("all"), case.program()) else { return };
        let words = format!("1.3 {}", case.needs);
        let Some((run, _)) = play(&game, &words, &program, 1) else { return };
        let help = run.findings()[0]["help"].to_string();
        let rewrite = Rewrite::all().find(|it| help.contains(&format!("the rewrite {it} "))).unwrap();
        let game = sanitizing("all").unwrap().set("SPVGUARD_REWRITE", rewrite.to_string());
        let (run, _) = play(&game, &words, &program, 1).unwrap();
        assert_eq!(run.ids(program.code()), [""; 0], "{}", case.source);
    }
}

/// Lavapipe computes alike with and without these, so the code is looked at too.
#[test]
fn rewrites_that_only_other_drivers_feel() {
    let vertex = "void main() { int i = gl_VertexIndex; gl_Position = vec4(i & 2, (i << 1) & 2, 0, 0) * 2 - vec4(1, 1, 0, -1); }";
    let (user, helped) = (
        Game::user(),
        "mediump float half_of(mediump float x) { return x / 2; } main: dst[id] = uint(half_of(src[id]));",
    );
    for (rewrite, case, word, is_there_after) in [
        ("invariant-position", plain(&vertex[13..vertex.len() - 1]).in_stage("vert"), "Invariant", true),
        ("full-precision", plain(helped), "RelaxedPrecision", false),
        ("inline", plain(helped), "OpFunctionCall", false),
    ] {
        let Some([before, after]) = before_and_after(rewrite, case) else { return };
        assert!(before == after && after.iter().any(|it| *it != 0), "{rewrite}");
        user.write("in.spv", case.program().unwrap().code());
        for (with, has_word) in [("tint", !is_there_after), (rewrite, is_there_after)] {
            user.spvguard(&format!("rewrite in.spv --with {with} --out {rewrite}-{with}.spvasm"))
                .expect(0, &[]);
            assert_eq!(
                fs::read_to_string(user.path(&format!("{rewrite}-{with}.spvasm"))).unwrap().contains(word),
                has_word,
                "{with}"
            );
        }
    }
}

#[test]
fn the_repairs_change_no_result_of_a_correct_shader_on_any_route() {
    let repairs =
        Vec::from_iter(Rewrite::all().filter(|it| it.is_repair()).map(|it| it.to_string())).join(",");
    let routes = [
        (Route::Module, ""),
        (Route::Inline, "VK_KHR_maintenance5 maintenance5"),
        (
            Route::Libraries,
            "VK_KHR_pipeline_library VK_EXT_graphics_pipeline_library graphicsPipelineLibrary",
        ),
        (Route::ShaderObject, "VK_EXT_shader_object shaderObject"),
    ];
    let all = cases::ALL.concat();
    for (case, (route, needs)) in all.iter().filter(|it| it.expected.is_some()).zip(routes.iter().cycle()) {
        let (Some(game), Some(mut program)) = (rewriting(&repairs), case.program()) else { return };
        if matches!(
            (route, case.stage),
            (Route::Inline, _) | (Route::Libraries, "frag" | "vert") | (Route::ShaderObject, "comp")
        ) {
            program.route = *route;
        }
        let words = format!("1.3 {needs} {}", case.needs);
        let Some((run, after)) = play(&game, &words, &program, 0) else { return };
        assert_eq!(run.summary()["rewriting"]["rewritten"], program.stages.len(), "{}", run.stderr());
        assert!(play(&game.without_layer(), &words, &program, 0).unwrap().1 == after, "{}", case.source);
    }
}

#[test]
fn an_invalid_shader_goes_through_with_one_message_and_an_unknown_name_is_told() {
    let Some(game) = rewriting("precise, hid") else { return };
    let run = game.play(|| _ = Setup::default().create().compile(&compute("cap Int64")));
    let said = run.stderr();
    assert_eq!(
        said.matches("not rewritten, since it is not known to be valid: 1 stage").count(),
        1,
        "{said}"
    );
    assert!(said.contains("there is no rewrite \"hid\"; there are zero-init, "), "{said}");
    for words in [
        "run --rewrite hid -- true",
        "bisect --with hid -- true",
        "rewrite a.spv --with precise,hid --out b.spv",
    ] {
        Game::user().spvguard(words).expect(2, &["there is no rewrite \"hid\"; there are zero-init, "]);
    }
}
