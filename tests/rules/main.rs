//! The rules, one by one and in this process.

macro_rules! test_of {
    ($name:ident, $assert:path) => {
        #[test]
        fn $name() {
            $assert(CASES.iter().find(|case| case.name == stringify!($name)).unwrap());
        }
    };
}

mod cases;
mod catalogue;
mod driver_bugs;
mod editor;
mod in_process;
mod library;
mod listing;
mod reader;
mod value_flow;
mod withdrawn;
mod workgroups;
