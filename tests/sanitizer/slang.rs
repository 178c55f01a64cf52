//! Each kind of check in the code of Slang, which is also how HLSL reads.

use spvguard_tests::shell::Said;

use crate::prelude::*;

const HEAD: &str = "
    [[vk::binding(0)]] StructuredBuffer<uint> src;
    [[vk::binding(1)]] RWStructuredBuffer<uint> dst;
    [[vk::binding(4)]] Sampler2D picture;
    [[vk::binding(5)]] StructuredBuffer<uint> many[4];
    struct Push { uint P; uint a, b, c; uint *words; };
    [[vk::push_constant]] Push push;
    groupshared uint tile[64];
    [shader(\"compute\")] [numthreads(64, 1, 1)] void main(uint id : SV_GroupIndex) { uint P = push.P;";

const CASES: [(&str, &str); 15] = [
    ("array-bounds", "uint table[4] = {1, 2, 3, id}; dst[id] = table[3 + P];"),
    ("buffer-bounds", "dst[id] = src[192 + id + P];"),
    ("descriptor-bounds", "dst[id] = many[3 + P][id];"),
    ("texel-bounds", "dst[id] = uint(picture.Load(int3(15 + P, 0, 0)).a);"),
    (
        "endless-loop",
        "uint at = 0; for (;;) { switch (at) { case 0: at = 2; break; case 1: dst[id] = 7; return; default: at = 1 - P; } }",
    ),
    ("nan", "dst[id] = asuint(2 * normalize(float2(1 - P, push.a)).x);"),
    ("division-by-zero", "dst[id] = id % (1 - P);"),
    ("undefined-result", "dst[id] = uint(-3.0 * P);"),
    (
        "uninitialized",
        "if (id < 64 - P) tile[id] = id; GroupMemoryBarrierWithGroupSync(); dst[id] = tile[63 - id];",
    ),
    ("10149", "dst[id] = many[id & P][id];"),
    ("missed-barrier", "if (id >= 64 - 16 * P) return; GroupMemoryBarrierWithGroupSync(); dst[id] = 1;"),
    ("inactive-lane", "if ((id & P) == 0) dst[id] = WaveReadLaneAt(id, WaveGetLaneIndex() ^ 1);"),
    (
        "shared-race",
        "tile[id] = 0; GroupMemoryBarrierWithGroupSync(); tile[id] = id; dst[id] = tile[id ^ P];",
    ),
    ("11819", "dst[id] = push.words[192 + id + P];"),
    ("06315", "dst[id] = *(uint *)(uint64_t(push.words) + 2 * P);"),
];

fn compile(body: &str) -> Option<Program> {
    let user = Game::user();
    user.write("a.slang", format!("{HEAD}\n{body}\n}}"));
    let options = "a.slang -target spirv -profile spirv_1_5 -O0 -o a.spv".split(' ');
    Said::by(user.command(machine::program("slangc")?).args(options)).expect(0, &[]);
    Program::around("comp", fs::read(user.path("a.spv")).unwrap(), &[])
}

#[test]
fn each_fault_is_found_and_correct_data_gives_nothing() {
    let needs = "1.3 bufferDeviceAddress shaderInt64 shaderStorageBufferArrayDynamicIndexing";
    let Some((game, setup)) = sanitizing("all").zip(machine::on_lavapipe(needs)) else { return };
    let Some(programs) = CASES.iter().map(|it| compile(it.1)).collect::<Option<Vec<_>>>() else { return };
    for is_faulty in [false, true] {
        let run = game.play(|| {
            let runner = Runner::new(&setup);
            programs.iter().for_each(|it| _ = runner.run(it, push(is_faulty.into())));
        });
        let found = programs.iter().map(|it| run.ids(it.code()).join(" "));
        assert_eq!(
            Vec::from_iter(found),
            CASES.map(|it| if is_faulty { it.0 } else { "" }),
            "{}",
            run.stderr()
        );
        assert_eq!(sanitized_stages(&run), CASES.len() as u64);
    }
}
