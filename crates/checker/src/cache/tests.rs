use std::fs::{self, File};

use super::files::HEAD_SIZE;
use super::*;

/// The size of a record whose value is a `u8`.
const RECORD_SIZE: u64 = HEAD_SIZE as u64 + 1;

fn address(game: u128, key: Key) -> Address {
    Address { shard: (game, "modules"), key }
}

fn save(folder: &Path, keys: impl IntoIterator<Item = Key>) {
    let mut cache = Cache::open(folder);
    keys.into_iter().for_each(|key| cache.put(address(0, key), &(key as u8)));
    cache.save();
}

fn has(cache: &mut Cache, key: Key) -> bool {
    cache.get(address(0, key)).inspect(|value: &u8| assert_eq!(*value, key as u8)).is_some()
}

#[test]
fn a_file_that_is_cut_anywhere_loses_only_the_records_at_the_cut() {
    for kept in 0..RECORD_SIZE {
        let folder = tempfile::tempdir().unwrap();
        save(folder.path(), [1, 2]);
        let file = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
        File::options().write(true).open(file).unwrap().set_len(RECORD_SIZE + kept).unwrap();
        save(folder.path(), [3, 4]);
        let mut cache = Cache::open(folder.path());
        assert_eq!([1, 2, 4].map(|key| has(&mut cache, key)), [true, false, true]);
    }
}

#[test]
fn two_games_at_once_lose_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path();
    std::thread::scope(|scope| {
        for game in 0..2 {
            scope.spawn(move || (0..200).for_each(|round| save(path, [2 * round + game])));
        }
    });
    let mut cache = Cache::open(path);
    assert!((0..400).all(|key| has(&mut cache, key)));
}

#[test]
fn of_many_games_those_that_were_played_last_stay() {
    let folder = tempfile::tempdir().unwrap();
    for game in 1..=20 {
        let mut cache = Cache::open(folder.path());
        assert!(game == 1 || cache.get::<u8>(address(1, 0)).is_some());
        (0..1000).for_each(|key| cache.put(address(game, key), &0u8));
        cache.save();
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    let mut cache = Cache::open(folder.path());
    assert_eq!([1, 2, 20].map(|game| cache.get::<u8>(address(game, 0)).is_some()), [true, false, true]);
}

#[test]
fn the_size_is_limited_and_what_is_in_use_stays() {
    let (folder, per_file) = (tempfile::tempdir().unwrap(), Key::from(FILE_SIZE.div_ceil(RECORD_SIZE)));
    save(folder.path(), 0..per_file);
    let mut cache = Cache::open(folder.path());
    assert!(has(&mut cache, 7));
    cache.save();
    save(folder.path(), per_file..2 * per_file);
    let mut cache = Cache::open(folder.path());
    assert_eq!([7, 8].map(|key| has(&mut cache, key)), [true, false]);
    let size: u64 =
        fs::read_dir(folder.path()).unwrap().map(|it| it.unwrap().metadata().unwrap().len()).sum();
    assert!(size <= 2 * FILE_SIZE);
}
