//! Headless Chromium, driven over the pipes of its DevTools protocol.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use base64::Engine;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::machine;
use crate::run::wait_for;

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --disable-smooth-scrolling --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync";

pub struct Browser {
    child: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    /// What the page's script threw, and every address that the page asked for.
    pub exceptions: Vec<Value>,
    pub requests: Vec<String>,
    _profile: TempDir,
}

impl Browser {
    pub fn open(page: &Path) -> Option<Self> {
        let profile = tempfile::tempdir().unwrap();
        let mut command = Command::new("sh");
        // The protocol's pipes are the descriptors 3 and 4.
        command.args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#]);
        command.arg(machine::program("chromium")?).args(FLAGS.split_whitespace());
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        // SAFETY: it takes nothing and cannot fail.
        command.args((unsafe { libc::geteuid() } == 0).then_some("--no-sandbox"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let (exceptions, requests) = Default::default();
        let mut browser = Self { child, replies, session: None, exceptions, requests, _profile: profile };

        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        let mut attached =
            browser.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }));
        browser.session = Some(attached["sessionId"].take());
        browser.call("Runtime.enable", json!({}));
        browser.call("Network.enable", json!({}));
        browser.resize(1200);
        browser.call("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        browser.call("Page.navigate", json!({ "url": format!("file://{}", page.display()) }));
        browser.wait_until("location.protocol === 'file:' && document.readyState === 'complete'");
        Some(browser)
    }

    /// In the script, `$(selector)` is the first element that fits and `$$(selector)` a list of all.
    pub fn eval(&mut self, script: &str) -> Value {
        let call = json!({ "expression": script, "returnByValue": true, "includeCommandLineAPI": true });
        let mut outcome = self.call("Runtime.evaluate", call);
        assert!(outcome["exceptionDetails"].is_null(), "{script}: {outcome}");
        outcome["result"]["value"].take()
    }

    pub fn text(&mut self, selector: &str) -> String {
        self.eval(&format!("$({selector:?}).textContent")).as_str().unwrap().into()
    }

    /// It may be asked while the page changes.
    pub fn wait_until(&mut self, condition: &str) {
        let call = json!({ "expression": condition, "returnByValue": true, "includeCommandLineAPI": true });
        wait_for(condition, || {
            (self.send("Runtime.evaluate", call.clone())["result"]["result"]["value"] == true).then_some(())
        });
    }

    /// Of each element that fits.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        serde_json::from_value(self.eval(&format!("$$({selector:?}).map(it => it.textContent)"))).unwrap()
    }

    /// Clicks as a user does, so that the page may use the clipboard.
    pub fn click(&mut self, selector: &str) {
        let call = json!({ "expression": format!("$({selector:?}).click()"), "includeCommandLineAPI": true, "userGesture": true });
        let outcome = self.call("Runtime.evaluate", call);
        assert!(outcome["exceptionDetails"].is_null(), "{selector}: {outcome}");
    }

    /// "Enter", "Tab", "PageDown" or "Escape".
    pub fn press(&mut self, key: &str) {
        // A key scrolls the page as it was last drawn, so what a script has changed must be drawn first.
        let two_frames = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))";
        self.call("Runtime.evaluate", json!({ "expression": two_frames, "awaitPromise": true }));
        let (code, text) = match key {
            "Enter" => (13, "\r"),
            "Tab" => (9, ""),
            "PageDown" => (34, ""),
            _ => (27, ""),
        };
        for kind in ["keyDown", "keyUp"] {
            self.call(
                "Input.dispatchKeyEvent",
                json!({ "type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text }),
            );
        }
    }

    /// Runs a script that may leave the page. Its reply is lost if the page goes first, so only `arrived` counts.
    pub fn navigate(&mut self, script: &str, arrived: &str) {
        self.send("Runtime.evaluate", json!({ "expression": script }));
        self.wait_until(&format!("({arrived}) && document.readyState === 'complete'"));
    }

    pub fn reload(&mut self) {
        self.navigate("window.isOld = true; location.reload()", "!window.isOld");
    }

    pub fn resize(&mut self, width: u32) {
        let screen = json!({ "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }

    /// Sets a field as typing or choosing would.
    pub fn fill(&mut self, id: &str, value: &str) {
        self.eval(&format!(
            "$('#{id}').value = {value:?}; $('#{id}').dispatchEvent(new Event('input', {{ bubbles: true }}))"
        ));
    }

    /// "light" or "dark".
    pub fn prefer(&mut self, scheme: &str) {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        self.call("Emulation.setEmulatedMedia", json!({ "features": features }));
    }

    /// A PNG file's bytes.
    pub fn screenshot(&mut self) -> Vec<u8> {
        let picture = self.call("Page.captureScreenshot", json!({}));
        base64::prelude::BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap()
    }

    fn call(&mut self, method: &str, parameters: Value) -> Value {
        let mut reply = self.send(method, parameters);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    fn send(&mut self, method: &str, parameters: Value) -> Value {
        let mut request = json!({ "id": 1, "method": method, "params": parameters });
        self.session.iter().for_each(|session| request["sessionId"] = session.clone());
        self.child.stdin.as_ref().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            let message: Value =
                serde_json::from_slice(bytes.strip_suffix(&[0]).expect("Chromium ended")).unwrap();
            match message["method"].as_str() {
                None => return message,
                Some("Runtime.exceptionThrown") => self.exceptions.push(message),
                Some("Network.requestWillBeSent") => {
                    self.requests.push(message["params"]["request"]["url"].to_string())
                }
                Some(_) => {}
            }
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It ends when its pipe is closed, which `wait` does first.
        _ = self.child.wait();
    }
}
