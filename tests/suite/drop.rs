//! Drops a file on a window as a file manager does, by the XDND protocol.

use std::path::Path;

use x11rb::{
    connection::Connection,
    protocol::{Event, xproto::*},
    wrapper::ConnectionExt as _,
};

const VERSION: u32 = 5;

pub fn drop_file(display: &str, target: Window, file: &Path) {
    let (x, screen) = x11rb::connect(Some(display)).unwrap();
    let atom = |name: &str| x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
    let (source, root) = (x.generate_id().unwrap(), x.setup().roots[screen].root);
    let plain = CreateWindowAux::new();
    x.create_window(0, source, root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &plain).unwrap();
    x.set_selection_owner(source, atom("XdndSelection"), x11rb::CURRENT_TIME).unwrap();
    let send = |name, data: [u32; 5]| {
        let message = ClientMessageEvent::new(32, target, atom(name), data);
        x.send_event(false, target, EventMask::NO_EVENT, message).unwrap();
        x.flush().unwrap();
    };
    send("XdndEnter", [source, VERSION << 24, atom("text/uri-list"), 0, 0]);
    send("XdndPosition", [source, 0, 0, 0, atom("XdndActionCopy")]);
    loop {
        match x.wait_for_event().unwrap() {
            Event::SelectionRequest(asked) => {
                let SelectionRequestEvent { time, requestor, selection, target, property, .. } =
                    asked;
                let list = format!("file://{}\r\n", file.display());
                x.change_property8(PropMode::REPLACE, requestor, property, target, list.as_bytes())
                    .unwrap();
                let (response_type, sequence) = (SELECTION_NOTIFY_EVENT, 0);
                let answer = SelectionNotifyEvent {
                    response_type,
                    sequence,
                    time,
                    requestor,
                    selection,
                    target,
                    property,
                };
                x.send_event(false, requestor, EventMask::NO_EVENT, answer).unwrap();
                send("XdndDrop", [source, 0, 0, 0, 0]);
            }
            Event::ClientMessage(message) if message.type_ == atom("XdndFinished") => return,
            _ => {}
        }
    }
}
